"""Finds who has the ball from the past alone, for forecasts and for live streams."""

import numpy as np

from models.domain.types import NOBODY, Floats, Ints, Times
from models.kernels.jit import kernel
from models.preparation.possession import DWELL, holder_and_rival

TEAM_DWELL = 0.2  # s for which a team must be nearest the ball, and within reach, to have it
_EARLY = 1e-6  # s; times are often rounded

# These index a memory, which carries a kernel's state from one call to the next.
_OWNER, _RIVAL, _SINCE, _LAST_TOUCH = range(4)


def new_memory() -> Times:
    return np.array([NOBODY, NOBODY, -np.inf, -np.inf])


def last_touch(memory: Times) -> float:
    """Give the time at which the tracking last showed a team with the ball."""
    return float(memory[_LAST_TOUCH])


@kernel
def nearest_team(distance: Floats, teams: Ints, reach: float) -> Ints:
    """Give the team of each frame's nearest player to the ball, or NOBODY if none is in reach."""
    found = np.full(len(distance), NOBODY, np.int8)
    for frame in range(len(distance)):
        least = reach
        for player in range(len(teams)):
            if distance[frame, player] < least:
                found[frame] = teams[player]
                least = distance[frame, player]
    return found


@kernel
def follow_team(time: Times, near: Ints, told: Ints, memory: Times) -> Ints:
    """Give the last team to have had the ball, by staying `near` it or by what was `told`."""
    teams = np.empty(len(time), np.int8)
    for frame in range(len(time)):
        if near[frame] != memory[_RIVAL]:
            memory[_RIVAL], memory[_SINCE] = near[frame], time[frame]
        if told[frame] != NOBODY:
            memory[_OWNER], memory[_SINCE] = told[frame], time[frame]
        elif near[frame] != NOBODY and time[frame] - memory[_SINCE] >= TEAM_DWELL - _EARLY:
            memory[_OWNER], memory[_LAST_TOUCH] = near[frame], time[frame]
        teams[frame] = memory[_OWNER]
    return teams


@kernel
def follow_holder(
    time: Times, distance: Floats, teams: Ints, possession: Ints, reach: float, memory: Times
) -> Ints:
    """Give the player of the team in possession who has the ball, by a finished match's rule."""
    holders = np.empty(len(time), np.int16)
    own = np.empty(len(teams), np.float32)
    for frame in range(len(time)):
        for player in range(len(teams)):
            own[player] = distance[frame, player] if teams[player] == possession[frame] else np.nan
        holder, rival = holder_and_rival(own, int(memory[_OWNER]), reach)
        first = memory[_SINCE] == -np.inf
        if rival != memory[_RIVAL] or first:
            memory[_RIVAL], memory[_SINCE] = rival, time[frame]
        if rival != NOBODY and (first or time[frame] - memory[_SINCE] >= DWELL - _EARLY):
            holder = rival
        holders[frame] = memory[_OWNER] = holder
    return holders
