"""wUPPCF (Iwashita, Ding and Fujii 2025): UPPCF, less what is hard to throw to."""

from dataclasses import replace

import numpy as np

from models.kernels.jit import inlined, kernel
from models.kernels.lanes import WIDTH, Lanes, exp2, load, maximum, minimum, sqrt, store
from models.params import Params
from models.ppcf import weighted_control
from models.scenes import Maps, Scenes
from models.sports import Sport
from models.types import Floats

ARMS_GONE = 30.0  # m: the marker's reach falls from 1 m to nothing as a throw grows to this
_SHARP = 1e12  # turns a sign into a step


@inlined
def _sigmoid(z: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp2(minimum(maximum(z * -np.log2(np.e), -60.0), 60.0)))


@inlined
def throw_weight(dx: Lanes, dy: Lanes, marker_x: Lanes, marker_y: Lanes) -> Lanes:
    """w_d · w_s. Both points are measured from the disc; a marker on the disc blocks nothing."""
    length = sqrt(dx * dx + dy * dy)
    far = _sigmoid((length - 40) * 0.15) + _sigmoid((length - 40) * 0.07)
    distance_weight = 1 - far * 0.125 - _sigmoid((length - 70) * 2) * 0.5

    gap_squared = marker_x * marker_x + marker_y * marker_y
    along, across = dx * marker_x + dy * marker_y, dx * marker_y - dy * marker_x
    arms = 1 - minimum(length * (1 / ARMS_GONE), 1.0)
    # Where the throw crosses the line of the arms, as a share of their reach.
    crossing = sqrt(gap_squared * across * across) / maximum(along * arms, 1e-12)
    inside = minimum(minimum(along - gap_squared, 1 - crossing), arms)
    blocked = minimum(maximum(inside * _SHARP, 0.0), 1.0)
    return distance_weight * (1 - blocked * _sigmoid((0.5 - crossing) * 12) * 0.5)


@kernel
def _weights(points: Floats, disc: Floats, marker: Floats) -> Floats:
    """frames × points. `points` has a row for every frame, or one row for all."""
    count = points.shape[1]
    blocks = (count + WIDTH - 1) // WIDTH
    xs, ys = np.zeros(blocks * WIDTH, np.float32), np.zeros(blocks * WIDTH, np.float32)
    row, weights = np.empty_like(xs), np.empty((len(disc), count), np.float32)
    for f in range(len(disc)):
        if f < len(points):
            for at in range(count):
                xs[at], ys[at] = points[f, at, 0], points[f, at, 1]
        for block in range(blocks):
            dx, dy = load(xs, block) - disc[f, 0], load(ys, block) - disc[f, 1]
            store(row, block, throw_weight(dx, dy, marker[f, 0], marker[f, 1]))
        for at in range(count):
            weights[f, at] = row[at]
    return weights


def marker_offsets(scenes: Scenes, sport: Sport, params: Params) -> Floats:
    """frames × 2: from the disc to the defender whom the sport leaves out, or 0 if none is."""
    marking = sport.left_out(scenes, params) & ~scenes.attacking
    offset = scenes.positions[np.arange(len(marking)), marking.argmax(1)] - scenes.ball
    return np.where(marking.any(1, keepdims=True), offset, np.float32(0))


def weighted_throws(
    scenes: Scenes,
    points: Floats,
    weights: Floats,
    sport: Sport,
    params: Params,
    standing: bool = True,
) -> Maps:
    """As `weighted_control`, for wUPPCF."""
    marker = marker_offsets(scenes, sport, params)
    throws = _weights(points, scenes.ball, marker)
    maps = weighted_control(scenes, points, throws * weights, sport, params, standing)
    spots = np.nan_to_num(scenes.positions[:, : maps.at_position.shape[1]])
    at_position = maps.at_position * _weights(spots, scenes.ball, marker)
    return replace(maps, values=maps.values * throws, at_position=at_position)


def wuppcf(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Maps:
    mean = np.full((1, len(points)), 1 / len(points), np.float32)
    return weighted_throws(scenes, points[None], mean, sport, params)
