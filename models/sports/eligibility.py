"""Who is left out of a frame. Each rule returns frames × players flags."""

import numpy as np

from models.domain.params import Params
from models.domain.scenes import Scenes
from models.domain.types import Flags

OFFSIDE_MARGIN = 0.2
MARKER_DISTANCE = 3.0
FULL_SOCCER_TEAM = 11


def nobody(scenes: Scenes, params: Params) -> Flags:
    return np.zeros_like(scenes.attacking)


def soccer_offside(scenes: Scenes, params: Params) -> Flags:
    defending = ~scenes.attacking & scenes.present
    advance = scenes.advance
    deepest = np.sort(np.where(defending, advance, -np.inf), axis=1)
    keeper_seen = (defending & scenes.keeper).any(1) | (defending.sum(1) >= FULL_SOCCER_TEAM)
    # A keeper who is off camera is the last defender, so the last one in view sets the line.
    second_last = np.where(keeper_seen, deepest[:, -2], deepest[:, -1])
    line = np.maximum(np.maximum(second_last, scenes.ball_advance), 0) + OFFSIDE_MARGIN
    return _offside(scenes, params, (advance > line[:, None]) & ~scenes.restart[:, None])


def ahead_of_ball(scenes: Scenes, params: Params) -> Flags:
    return _offside(scenes, params, scenes.advance > scenes.ball_advance[:, None])


def _offside(scenes: Scenes, params: Params, beyond: Flags) -> Flags:
    return beyond & scenes.attacking & ~scenes.holder & params.offside


def thrower_and_marker(scenes: Scenes, params: Params) -> Flags:
    frames = np.arange(len(scenes.ball))
    thrower = scenes.positions[frames, scenes.holder.argmax(1)]
    gap = np.linalg.norm(scenes.positions - thrower[:, None], axis=2)
    gap[scenes.attacking | np.isnan(gap)] = np.inf
    nearest = gap.argmin(1)
    left_out = scenes.holder.copy()
    left_out[frames, nearest] |= scenes.holder.any(1) & (gap[frames, nearest] <= MARKER_DISTANCE)
    return left_out
