"""When a player can be at a point: drift through the reaction time, then accelerate."""

import numpy as np

from models.domain.types import Floats
from models.kernels.jit import inlined
from models.kernels.lanes import Lanes, maximum, minimum, sqrt

# A runner's columns are where the drift ends, the velocity, and the player's own limits.
X, Y, VX, VY, REACTION, SPEED, PACE = range(7)
RUNNER_SIZE = 8


@inlined
def set_runner(
    runners: Floats, row: int, position: Floats, velocity: Floats, reaction: float, speed: float
) -> None:
    runners[row, X] = position[0] + velocity[0] * reaction
    runners[row, Y] = position[1] + velocity[1] * reaction
    runners[row, VX] = velocity[0]
    runners[row, VY] = velocity[1]
    runners[row, REACTION] = reaction
    runners[row, SPEED] = speed
    runners[row, PACE] = 1 / speed


@inlined
def arrival_time(runners: Floats, row: int, x: Lanes, y: Lanes, acceleration: float) -> Lanes:
    """Gives τ of one runner at WIDTH points. `acceleration` may be infinite."""
    dx, dy = x - runners[row, X], y - runners[row, Y]
    distance = sqrt(dx * dx + (dy * dy + 1e-12))
    if acceleration == np.inf:
        return runners[row, REACTION] + distance * runners[row, PACE]
    top = runners[row, SPEED]
    start = minimum(maximum((dx * runners[row, VX] + dy * runners[row, VY]) / distance, -top), top)
    # This is the squared speed on arrival with no top speed. Its excess is run at top speed.
    unlimited = start * start + distance * (2 * acceleration)
    limited = minimum(unlimited, top * top)
    cruise = (unlimited - limited) * (0.5 * runners[row, PACE])
    return runners[row, REACTION] + (sqrt(limited) - start + cruise) * (1 / acceleration)
