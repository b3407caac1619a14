"""Ω, where a runner and a ball sent now can meet, and points for the mean over it."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from models.domain.params import Params
from models.domain.pitch import Pitch
from models.domain.types import Flags, Floats, Ints
from models.kernels.jit import kernel

SMALLEST_RADIUS = 1.0  # m

# These count points along x and y. Each product just fits whole blocks of the control kernel.
_RULES = ((6, 5), (8, 8), (12, 10), (16, 16), (24, 24), (40, 40))
_SIDE_FOR_EDGES = 16


@kernel
def meeting(position: Floats, velocity: Floats, ball: Floats, ball_speed: float) -> Floats:
    """Give rows of Ω's x, y and radius, which are NaN where the ball cannot catch the runner."""
    omega = np.full((len(ball), 3), np.nan, np.float32)
    for row in range(len(ball)):
        dx, dy = position[row, 0] - ball[row, 0], position[row, 1] - ball[row, 1]
        ux, uy = velocity[row, 0], velocity[row, 1]
        gap = dx * dx + dy * dy
        away = dx * ux + dy * uy
        speed = ux * ux + uy * uy
        # Take the first root of |d + u·t| = ball_speed·t, in a form that is stable as u nears it.
        closing = np.sqrt(away * away + gap * (ball_speed**2 - speed)) - away
        if closing > 0 or gap == 0:
            t = gap / closing if gap else 0.0
            omega[row, 0], omega[row, 1] = position[row, 0] + ux * t, position[row, 1] + uy * t
            omega[row, 2] = max(math.sqrt(speed) * t / 2, SMALLEST_RADIUS)
    return omega


def _beyond(points: Floats, pitch: Pitch) -> Floats:
    """Give the metres outside the pitch."""
    x = np.maximum(np.abs(points[:, 0]) - pitch.length / 2, 0)
    y = np.maximum(np.abs(points[:, 1]) - pitch.width / 2, 0)
    return np.asarray(np.hypot(x, y))


def in_play(omega: Floats, position: Floats, pitch: Pitch) -> Flags:
    """Some of Ω is on the pitch, and the runner is on it or will be as they meet the ball.

    Defenders do not follow a runner out, so the best shift would often lead over the line.
    """
    outside = _beyond(omega, pitch)
    inside = np.minimum(outside, _beyond(position, pitch)) == 0
    return np.asarray(inside & (outside < omega[:, 2] - 1e-3))


@cache
def _nodes(columns: int, rows: int) -> tuple[Floats, ...]:
    """Give nodes on −1 to 1. Along x, equal steps in angle tame the disc's square root."""
    angle = np.pi * ((np.arange(columns) + 0.5) / columns - 0.5)
    nodes = (np.sin(angle), np.cos(angle), *np.polynomial.legendre.leggauss(rows))
    return tuple(part.astype(np.float32) for part in nodes)


@kernel
def _spread(
    omega: Floats, half_x: float, half_y: float, xs: Floats, wx: Floats, ys: Floats, wy: Floats
) -> tuple[Floats, Floats]:
    points = np.empty((len(omega), len(xs), len(ys), 2), np.float32)
    weights = np.empty(points.shape[:3], np.float32)
    x, middle, half = np.empty_like(xs), np.empty_like(xs), np.empty_like(xs)
    for row in range(len(omega)):
        x0, y0, radius = omega[row, 0], omega[row, 1], omega[row, 2]
        reach = math.sqrt(radius**2 - max(abs(y0) - half_y, 0) ** 2)
        left, right = max(x0 - reach, -half_x), min(x0 + reach, half_x)
        area = 0.0
        for i in range(len(xs)):
            x[i] = (left + right + (right - left) * xs[i]) / 2
            chord = math.sqrt(max(radius**2 - (x[i] - x0) ** 2, 0))
            low, high = max(y0 - chord, -half_y), min(y0 + chord, half_y)
            middle[i], half[i] = (low + high) / 2, max(high - low, 1e-9) / 2
            area += 2 * wx[i] * half[i]
        for i in range(len(xs)):
            along, centre, side, strip = (
                x[i],
                middle[i],
                half[i],
                np.float32(wx[i] * half[i] / area),
            )
            for j in range(len(ys)):
                points[row, i, j, 0], points[row, i, j, 1] = along, centre + side * ys[j]
                weights[row, i, j] = strip * wy[j]
    return points.reshape(len(omega), -1, 2), weights.reshape(len(omega), -1)


def sampled(
    omega: Floats, pitch: Pitch, params: Params, has_edges: bool
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Group the rows, each with points in Ω on the pitch and weights that give the area mean.

    Control changes over the distance run in one arrival spread, so a wider Ω takes more points.
    So does a surface with edges. A finite acceleration makes one where each player's drift ends,
    since the way back from there begins with braking.
    """
    span = omega[:, 2] / (params.max_speed * params.arrival_spread)
    side = np.maximum(3 + 0.8 * span, _SIDE_FOR_EDGES if has_edges or params.acceleration else 0)
    rule = np.searchsorted([rows for _, rows in _RULES[:-1]], side)
    for index in np.flatnonzero(np.bincount(rule)):
        rows = np.flatnonzero(rule == index)
        nodes = _nodes(*_RULES[index])
        yield rows, *_spread(omega[rows], pitch.length / 2, pitch.width / 2, *nodes)
