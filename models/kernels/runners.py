"""What the two PBCF kernels share: the players in the race for a moving ball."""

import numpy as np

from models.domain.types import Flags, Floats, Ints
from models.kernels.arrival import set_runner
from models.kernels.jit import inlined
from models.kernels.lanes import Lanes, full, store

SURELY_TAKEN = 0.002  # a ball that is this unlikely to be free is followed no further
NEGLIGIBLE = 6.5  # a player who is this many e-folds late is left out of a step


@inlined
def taken(hazard: Lanes) -> Lanes:
    """Gives (1 − e^−H)/H, the win per unit of hazard H. The series keeps small H's digits."""
    growth = 1.0 + hazard * (0.5 + hazard * (1 / 6 + hazard * (1 / 24 + hazard * (1 / 80))))
    return growth / (1.0 + hazard * growth)


@inlined
def set_runners(
    positions: Floats,
    velocities: Floats,
    reaction: Floats,
    speed: Floats,
    rate: Floats,
    attacking: Flags,
    acceleration: float,
    k: float,
    runners: Floats,
    order: Ints,
    rates: Floats,
    attack: Floats,
    grace: Floats,
    shares: Floats,
) -> int:
    """From one frame, list those who take part, clear their `shares` and return their number.
    `grace` is how far each may be from the ball at the start, and still matter."""
    count = 0
    for p in range(len(rate)):
        if rate[p] > 0:
            set_runner(runners, count, positions[p], velocities[p], reaction[p], speed[p])
            order[count], rates[count], attack[count] = p, rate[p], attacking[p]
            seconds = (NEGLIGIBLE + np.log(rate[p] / k)) / k - reaction[p]
            lacking = max(speed[p] - np.hypot(velocities[p, 0], velocities[p, 1]), 0)
            ramp, lost = speed[p] ** 2 / (2 * acceleration), lacking**2 / (2 * acceleration)
            grace[count] = max(speed[p] * seconds - lost, ramp)
            store(shares, count, full(0.0))
            count += 1
    return count
