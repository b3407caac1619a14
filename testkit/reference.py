"""The control models in their plainest form: float64, stepping through time. Slow on purpose."""

import math

import numpy as np


def arrival(position, velocity, reaction, speed, acceleration, points):
    offset = points - (position + velocity * reaction)
    d = np.linalg.norm(offset, axis=-1)
    if acceleration is None:
        return reaction + d / speed
    w = np.clip(offset @ velocity / np.maximum(d, 1e-12), -speed, speed)
    ramp = (speed**2 - w**2) / (2 * acceleration)
    speeding_up = (np.sqrt(w**2 + 2 * acceleration * d) - w) / acceleration
    return reaction + np.where(
        d <= ramp, speeding_up, (speed - w) / acceleration + (d - ramp) / speed
    )


def stepped_control(arrivals, rates, flight, spread):
    """Each player's control at each point (players × points), by equations 2 to 4."""
    k, rates = math.pi / (math.sqrt(3) * spread), rates[:, None]
    # Nobody can control the ball long before the first player arrives.
    time = np.maximum(flight, arrivals.min(0) - 25 / k)
    won, free = np.zeros_like(arrivals), np.ones_like(flight)

    def hazards(time):
        return rates * np.exp(-np.logaddexp(0, k * (arrivals - time)))

    while free.max() > 1e-6:
        step = 0.05 / (k + hazards(time).sum(0))
        hazard = hazards(time + step / 2)
        taken = free * -np.expm1(-hazard.sum(0) * step)
        won += taken * hazard / hazard.sum(0)
        free, time = free - taken, time + step
    return won
