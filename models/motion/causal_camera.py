"""Estimates the unseen players from the past alone, a frame at a time."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from models.domain.match import Change, Player, team_indices
from models.domain.scenes import as_array
from models.domain.sport import Sport
from models.domain.types import NOBODY, Flags, Floats, InputError, Ints, Times
from models.kernels.jit import kernel
from models.motion import formation
from models.motion.bridges import LEAST_ERROR, REACH, RUN
from models.motion.formation import EXPECTED, MISSED, Belief, Dynamics, Steps
from models.motion.stints import CAMERA_RATE, FLICKER, LEAST_PATIENCE, WALK

SETTLING = 0.8  # s in which an estimate takes up a correction, so that it does not jump
PACE_WINDOW = 0.15  # s over which a seen player's velocity is averaged
DROPOUT = 3.0  # s for which a player is carried on where no camera is at work

_SLOT = np.dtype(
    [
        ("owner", np.int32),  # the player who stands for the slot now
        ("named", np.int32),  # the identified player who held it last
        ("goal", np.int8),
        ("missed", np.int32),  # frames since the last sighting
        ("seen_at", np.float64),
        ("away", np.float64),  # s since then in which anyone was tracked
        ("place", np.float32, 2),
        ("pace", np.float32, 2),
    ],
    align=True,
)
# These index the clock.
_LAST_FRAME, _LAST_TICK, _FILMED, _EDGES, _LONGEST = range(5)


class Estimates(NamedTuple):
    positions: Floats  # seen or estimated; NaN where a player is absent
    velocities: Floats  # of the estimated players; 0 for the others
    error: Floats  # m to expect of an estimate, or else 0


class _Squad(NamedTuple):
    teams: Ints
    keepers: Flags
    fragments: Flags  # The track may be someone else each time that it appears.
    left_at: Times  # when each player was said to have left the pitch, or NaN
    slot: Ints  # the slot that each player held last


@kernel
def _take_slot(belief: Belief, slots: NDArray[Any], squad: _Squad, seen: Floats, who: int) -> None:
    """Give a slot to a tracked player who has none, if one is free."""
    size, team = len(slots) // 2, squad.teams[who]
    fragment, own = squad.fragments[who], squad.slot[who]
    if not fragment and own != NOBODY and slots[own].named == who:
        slots[own].owner = who
        return
    chosen = NOBODY
    costs = np.full(len(slots), np.inf)
    for at in range(team * size, (team + 1) * size):
        slot = slots[at]
        if slot.owner != NOBODY and not np.isnan(seen[slot.owner, 0]):
            continue
        if fragment:
            costs[at] = 0
        elif slot.named == NOBODY or not np.isnan(squad.left_at[slot.named]):
            costs[at] = 0
            chosen = at if chosen == NOBODY else chosen
        elif (slot.goal != 0) == squad.keepers[who]:
            costs[at] = 100 - slot.away  # A substitute most likely replaces the longest unseen.
    likeliest = formation.likeliest_slot(belief, seen[who], costs)
    if likeliest != NOBODY and (chosen == NOBODY or costs[likeliest] == 0):
        chosen = likeliest
    elif chosen == NOBODY and not fragment and costs.min() < np.inf:
        chosen = int(costs.argmin())
    if chosen == NOBODY:
        return
    slot = slots[chosen]
    if not fragment:
        if slot.named != NOBODY:
            formation.forget(belief, chosen)
        slot.named = who
        slot.goal = np.sign(seen[who, 0]) if squad.keepers[who] else 0
        slot.away = 0
    slot.owner, squad.slot[who] = who, chosen
    slot.missed = FLICKER + 1


@kernel
def _assign(belief: Belief, slots: NDArray[Any], squad: _Squad, seen: Floats, now: float) -> None:
    for slot in slots:
        ended = slot.owner != NOBODY and squad.fragments[slot.owner] and slot.missed > FLICKER
        # The column of a fragment that has ended stands for a nameless slot until it is reused.
        if ended and (slot.named != NOBODY or not np.isnan(seen[slot.owner, 0])):
            slot.owner = slot.named
    for fragments in (False, True):
        for who in range(len(seen)):
            if squad.fragments[who] == fragments and not np.isnan(seen[who, 0]):
                if now - squad.left_at[who] > WALK:
                    squad.left_at[who] = np.nan
                if squad.slot[who] == NOBODY or slots[squad.slot[who]].owner != who:
                    _take_slot(belief, slots, squad, seen, who)


@kernel
def _advance(
    belief: Belief,
    dynamics: Dynamics,
    steps: Steps,
    slots: NDArray[Any],
    squad: _Squad,
    clock: Times,
    time: Times,
    positions: Floats,
    ball: Floats,
    found: Estimates,
) -> None:
    count = len(slots)
    sightings, goals = np.empty((count, 2), np.float32), np.empty(count, np.int8)
    tracked, known = np.zeros(2, np.intp), np.zeros(2, np.intp)
    for frame in range(len(time)):
        now, seen = time[frame], positions[frame]
        if np.isnan(clock[_LAST_FRAME]):
            clock[_LAST_FRAME], clock[_LAST_TICK] = now - 1e-3, now - formation.TICK
        seconds = min(now - clock[_LAST_FRAME], formation.LONGEST_STEP)
        clock[_LAST_FRAME] = now
        _assign(belief, slots, squad, seen, now)
        tracked[:] = known[:] = 0
        for who in range(len(seen)):
            tracked[squad.teams[who]] += not np.isnan(seen[who, 0])
        filmed = seconds if tracked[0] + tracked[1] else 0.0
        clock[_FILMED] += filmed

        averaging = 1 - math.exp(-seconds / PACE_WINDOW)
        for at in range(count):
            slot = slots[at]
            if slot.owner != NOBODY and not np.isnan(seen[slot.owner, 0]):
                clock[_EDGES] += slot.missed > FLICKER and clock[_FILMED] > 1
                if not slot.goal:
                    clock[_LONGEST] = max(clock[_LONGEST], slot.away)
                for axis in range(2):
                    pace = (seen[slot.owner, axis] - slot.place[axis]) / seconds
                    if not slot.missed:
                        slot.pace[axis] += averaging * (min(max(pace, -RUN), RUN) - slot.pace[axis])
                    slot.place[axis] = seen[slot.owner, axis]
                slot.missed, slot.seen_at, slot.away = 0, now, 0
            elif slot.seen_at > -np.inf:
                slot.missed += 1
                clock[_EDGES] += slot.missed == FLICKER + 1
                slot.away += filmed
                for axis in range(2):
                    slot.place[axis] += seconds * slot.pace[axis]
            known[2 * at // count] += slot.seen_at > -np.inf

        if now - clock[_LAST_TICK] >= formation.TICK - 1e-3:
            for at in range(count):
                goals[at] = slots[at].goal
                for axis in range(2):
                    recent = now - slots[at].seen_at <= REACH
                    sightings[at, axis] = slots[at].place[axis] if recent else np.nan
            ticks, length = formation.steps_across(now - clock[_LAST_TICK])
            for _ in range(ticks):
                formation.predict(belief, dynamics, goals, ball[frame], length)
            formation.update(belief, dynamics, goals, sightings, steps, 0)
            clock[_LAST_TICK] = now

        by_camera = clock[_EDGES] > max(
            2, CAMERA_RATE * (known[0] + known[1]) * clock[_FILMED] / 60
        )
        patience = max(2 * LEAST_PATIENCE, 1.5 * clock[_LONGEST]) if by_camera else DROPOUT
        scale = belief.tally[MISSED] / belief.tally[EXPECTED]
        for at in range(count):
            slot, team = slots[at], 2 * at // count
            if not slot.missed or slot.seen_at == -np.inf:
                continue
            unseen, ahead = now - slot.seen_at, now - clock[_LAST_TICK]
            # After a hole in the tracking there is no motion to keep smooth.
            settling = 1 - math.exp(-seconds / SETTLING) if seconds < formation.LONGEST_STEP else 1
            for axis in range(2):
                pace = belief.mean[axis, count + at, 0]
                if unseen > ahead:
                    target = belief.mean[axis, at, 0] + ahead * pace
                    target = min(max(target, -belief.half[axis]), belief.half[axis])
                    slot.place[axis] += settling * (target - slot.place[axis])
                    pace *= abs(target) < belief.half[axis]
                    slot.pace[axis] += settling * (min(max(pace, -RUN), RUN) - slot.pace[axis])
            who = slot.owner
            if who == NOBODY or not np.isnan(squad.left_at[who]) or not (known[0] and known[1]):
                continue
            if 2 * tracked[team] < count and (slot.away <= patience or (by_camera and slot.goal)):
                tracked[team] += 1
                for axis in range(2):
                    found.positions[frame, who, axis] = slot.place[axis]
                    found.velocities[frame, who, axis] = slot.pace[axis]
                usual = formation.usual_error(unseen, slot.goal != 0)
                found.error[frame, who] = max(scale * usual, LEAST_ERROR)


class CausalEstimator:
    """This follows one period. A player is estimated only after they have been seen in it.

    The result is the same however the frames are divided among calls to `advance`.
    """

    def __init__(
        self, sport: Sport, players: Sequence[Player] = (), dynamics: Dynamics | None = None
    ) -> None:
        """`sport` is on the match's pitch."""
        self._dynamics = formation.dynamics_of(sport) if dynamics is None else dynamics
        self._belief = formation.prior(sport, self._dynamics)
        self._steps = Steps.empty(1, 2 * sport.team_size)
        self._slots = np.zeros(2 * sport.team_size, _SLOT)
        self._slots["owner"] = self._slots["named"] = NOBODY
        self._slots["seen_at"] = -np.inf
        self._clock = np.array([np.nan, np.nan, 0, 0, 0])
        self._players: list[Player] = []
        flags = np.zeros(0, np.bool_)
        self._squad = _Squad(np.zeros(0, np.int8), flags, flags, np.zeros(0), np.zeros(0, np.int32))
        self.add(players)

    def add(self, players: Sequence[Player]) -> None:
        """Give some more players the next columns."""
        self._players += players
        teams = team_indices(self._players)
        crowded = np.bincount(teams, minlength=2) > len(self._slots) // 2
        self._squad = _Squad(
            teams,
            np.array([player.keeper for player in self._players], np.bool_),
            np.array([player.anonymous for player in self._players], np.bool_) & crowded[teams],
            np.append(self._squad.left_at, np.full(len(players), np.nan)),
            np.append(self._squad.slot, np.full(len(players), NOBODY, np.int32)),
        )

    def remove(self, column: int) -> None:
        """Stop estimating a player who has left the pitch. Being seen a minute later undoes it."""
        self._squad.left_at[column] = np.nan_to_num(self._clock[_LAST_FRAME])

    def advance(self, time: ArrayLike, positions: ArrayLike, ball: ArrayLike) -> Estimates:
        """Take the next frames: their times, frames × players × 2 and frames × 2, NaN if unseen."""
        time = as_array("time", time, np.float64, (None,))
        seen = as_array("positions", positions, np.float32, (len(time), len(self._players), 2))
        ball = as_array("ball", ball, np.float32, (len(time), 2))
        if len(time) and (time[0] <= self._clock[_LAST_FRAME] or (time[1:] <= time[:-1]).any()):
            raise InputError("time: each frame must be later than the one before")
        found = Estimates(seen.copy(), np.zeros_like(seen), np.zeros(seen.shape[:2], np.float32))
        state = self._belief, self._dynamics, self._steps, self._slots, self._squad, self._clock
        _advance(*state, time, seen, ball, found)
        return found


def causal_positions(
    sport: Sport,
    players: Sequence[Player],
    time: Times,
    positions: Floats,
    ball: Floats,
    changes: Sequence[Change] = (),
) -> Floats:
    """Give one period's positions with the estimates that could have been made at the time."""
    estimator = CausalEstimator(sport, players)
    columns = {player.id: at for at, player in enumerate(players)}
    known = sorted((c.time, columns[c.player]) for c in changes if c.player in columns)
    parts, start = [], 0
    for moment, column in [*known, (np.inf, NOBODY)]:
        rows = slice(start, start := int(np.searchsorted(time, moment)))
        parts.append(estimator.advance(time[rows], positions[rows], ball[rows]).positions)
        # A change of someone who has not been seen yet brings them on.
        if column != NOBODY and not np.isnan(positions[:start, column, 0]).all():
            estimator.remove(column)
    return np.concatenate(parts)
