"""Finds where the points begin, in a sport whose teams change ends after each."""

import numpy as np
import polars as pl

from models.domain.actions import action_is, is_on_ball
from models.domain.types import Floats, Ints

MOST_PROGRESS = 20.0  # m of one possession's progress that count
# A change of ends earns metres of progress between these two, by how far short of the goal line or
# beyond it the ball was held.
UNSEEN_GOAL, SURE_GOAL = -30.0, 10.0
PER_METRE = 5.0
_WAYS = np.array([1, -1], np.int8)


def point_starts(events: pl.DataFrame) -> Ints:
    """Finds the frames at which play resumes after a score in the same period."""
    scores = action_is("goal")
    resumed = events.filter(is_on_ball).filter(~scores, scores.shift().over("period"))
    return np.unique(resumed["start_frame"].drop_nulls().to_numpy())


def ends_from_play(x: Floats, team: Ints, held: Ints, goal_line: float, opening: int) -> Ints:
    """Finds a period's home direction in each frame, by Viterbi's algorithm over possessions.

    A team mostly gains ground, and the ends change once it has held the ball in the end zone that
    it attacks. `held` are the frames in which someone has it; `opening` is 0 if it is not known.
    """
    firsts = np.flatnonzero(np.diff(team[held], prepend=-1))
    lasts = np.append(firsts[1:], len(held)) - 1
    advance = _WAYS * (x[held] * (1 - 2 * team[held]))[:, None]  # A column is one way to attack.
    progress = np.clip(advance[lasts] - advance[firsts], -MOST_PROGRESS, MOST_PROGRESS)
    depth = np.maximum.reduceat(advance, firsts) - goal_line
    change = np.clip(PER_METRE * depth, UNSEEN_GOAL, SURE_GOAL)

    total = np.where(-opening == _WAYS, -np.inf, progress[0])
    changed = []
    for earned, gained in zip(change, progress[1:], strict=False):
        turned = (total + earned)[::-1]
        changed.append(turned > total)
        total = np.maximum(total, turned) + gained
    ways = [int(total.argmax())]
    for turns in reversed(changed):
        ways.append(ways[-1] ^ int(turns[ways[-1]]))
    # The scorers keep the ball until they send it to their opponents, which begins the next point.
    return np.repeat(_WAYS[ways[::-1]], np.diff([0, *(held[lasts[:-1]] + 1), len(x)]))
