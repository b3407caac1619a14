"""What a partly tracked ball says about its own gaps."""

import numpy as np

from models.ball.play import Play, Touches, known, length
from models.types import NOBODY, Flags, Floats, Ints

ON_PLAYER = 0.02  # m: so close that the ball's position was copied from the player's
DWELL = 0.3  # s for which a player at a gap's edge must have had the ball within reach
SHORTEST_HOLD = 0.3  # s that a thrower keeps, however soon the next catch comes


def _nearest_player(play: Play, ball: Floats, frames: Ints, reach: float) -> Ints:
    distance = length(play.positions[frames] - ball[frames, None])
    distance = np.column_stack([np.full(len(frames), reach), np.nan_to_num(distance, nan=np.inf)])
    return np.asarray(distance.argmin(1) - 1, np.int16)


def unflown(play: Play, ball: Floats) -> Flags:
    """Frames in which a ball that jumps from holder to holder, as in UFATrack, was in the air."""
    step, flying = length(np.diff(ball, axis=0)), np.zeros(len(ball), np.bool_)
    jumps = np.flatnonzero(step > play.habits.speed * np.diff(play.time))
    thrower = _nearest_player(play, ball, jumps, ON_PLAYER)
    catcher = _nearest_player(play, ball, jumps + 1, ON_PLAYER)
    jumps = jumps[(thrower != NOBODY) & (catcher != NOBODY) & (thrower != catcher)]
    catch = play.time[jumps + 1]
    earliest = np.concatenate([play.time[:1], catch[:-1]]) + SHORTEST_HOLD
    release = np.maximum(catch - play.habits.flight_time(step[jumps]), earliest)
    for first, last in zip(np.searchsorted(play.time, release, "right"), jumps, strict=True):
        flying[first : last + 1] = True
    return flying


def edge_touches(play: Play, ball: Floats, flying: Flags, reach: float, causal: bool) -> Touches:
    """A touch at the last tracked frame before each gap and, unless causal, at the first after."""
    seen = known(ball)
    before = np.flatnonzero(seen[:-1] & ~seen[1:])
    after = np.flatnonzero(~seen[:-1] & seen[1:])[: 0 if causal else None] + 1
    frames, dwell = np.concatenate([before, after]), round(DWELL / play.interval)
    inward = np.clip(np.concatenate([before - dwell, after + dwell]), 0, len(ball) - 1)
    actor = _nearest_player(play, ball, frames, reach)
    actor[actor != _nearest_player(play, ball, inward, reach)] = NOBODY
    team = np.append(play.teams, np.int8(NOBODY))[actor]
    edges = Touches.plain(play.time[frames], actor, team, ball[frames], exact=True)
    edges.kind[: len(before)][flying[before + 1]] = "give"
    # A frame alone between two gaps ends the first before it begins the second.
    return edges[np.lexsort((-np.arange(len(frames)), frames))]
