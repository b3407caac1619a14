"""wUPPCF (Iwashita, Ding and Fujii 2025): UPPCF, less what is hard to throw to."""

from dataclasses import replace

import numpy as np

from models.domain.params import Params
from models.domain.scenes import Maps, Scenes
from models.domain.sport import Sport
from models.domain.types import Floats
from models.kernels.throws import throw_weights
from models.space.model import map_model
from models.space.ppcf import equal_weights, weighted_control


def _marker_offsets(scenes: Scenes, sport: Sport, params: Params) -> Floats:
    """Gives the offset from the disc to the defender whom the sport leaves out, or 0."""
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
    """Does for wUPPCF what `weighted_control` does for PPCF."""
    marker = _marker_offsets(scenes, sport, params)
    throws = throw_weights(points, scenes.ball, marker)
    maps = weighted_control(scenes, points, throws * weights, sport, params, standing)
    spots = np.nan_to_num(scenes.positions[:, : maps.at_position.shape[1]])
    at_position = maps.at_position * throw_weights(spots, scenes.ball, marker)
    return replace(maps, values=maps.values * throws, at_position=at_position)


@map_model("wuppcf", "Usable space", "Control, weighted by how hard the throw is")
def wuppcf(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Maps:
    return weighted_throws(scenes, points[None], equal_weights(points), sport, params)
