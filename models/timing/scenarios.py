"""Counterfactual play: one run starts earlier or later, and all else stays as it was."""

from typing import NamedTuple, cast

import numpy as np

from models.domain.match import Frames, team_indices
from models.domain.types import NOBODY, Flags, Floats, Ints
from models.kernels.jit import kernel
from models.timing.detection import Spans
from models.timing.ticks import RATE, Ticks, steps_on

LONGEST_FLIGHT = 6 * RATE  # ticks from a release to the catch
RUN_UP = RATE  # ticks over which the pace before a run is measured


class Runs(NamedTuple):
    """The columns hold all that a run's scenarios share. Times are rows of the ticks."""

    player: Ints
    start: Ints
    end: Ints
    defender: Ints  # who is shifted with the runner, or NOBODY
    first: Ints  # the shifted players' tracks are unbroken from here
    last: Ints  # to here
    earliest: Ints  # the run cannot start before this: the runner had the ball, or no track
    thrower: Ints  # who throws to the runner, or NOBODY
    release: Ints  # the thrower's last row with the ball


@kernel
def _extent(
    positions: Floats, joined: Flags, player: int, start: int, low: int, high: int
) -> tuple[int, int]:
    """Give the ends of the player's unbroken track around `start`, within `low` and `high`."""
    first = last = start
    while first > low and steps_on(positions, joined, first, player):
        first -= 1
    while last < high and steps_on(positions, joined, last + 1, player):
        last += 1
    return first, last


@kernel
def _throw(holder: Ints, joined: Flags, player: int, start: int, until: int) -> int:
    """Give the last row on which someone else has the ball that the player next gets, or −1."""
    catch = start
    while holder[catch] != player:
        catch += 1
        if catch == len(holder) or not joined[catch] or catch > until + LONGEST_FLIGHT:
            return -1
    for row in range(catch - 1, max(catch - LONGEST_FLIGHT, 0) - 1, -1):
        if not joined[row + 1]:
            break
        if holder[row] != NOBODY:
            return row if holder[row] != player else -1
    return -1


def _nearest_defender(frames: Frames, teams: Ints, player: int, start: int, end: int) -> int:
    gap = np.linalg.norm(frames.positions[start] - frames.positions[start, player], axis=1)
    tracked = ~np.isnan(frames.positions[start : end + 1, :, 0]).any(0)
    rivals = np.flatnonzero((teams != teams[player]) & tracked)
    return int(rivals[gap[rivals].argmin()]) if len(rivals) else NOBODY


def set_up(ticks: Ticks, spans: Spans, reach: int, move_defender: bool) -> Runs:
    """Prepare the runs for shifts of up to `reach` ticks."""
    frames = ticks.frames
    teams = team_indices(ticks.players)
    rows = []
    for player, start, end in zip(*(column.tolist() for column in spans), strict=True):
        defender = _nearest_defender(frames, teams, player, start, end) if move_defender else NOBODY
        first, last = start - max(reach, RUN_UP), end + 2 * reach
        for mover in {player, defender} - {NOBODY}:
            first, last = _extent(frames.positions, ticks.joined, mover, start, first, last)
        held = np.flatnonzero(frames.holder[first:start] == player)
        earliest = first + held[-1] + 1 if len(held) else first
        release = _throw(frames.holder, ticks.joined, player, start, end + reach)
        thrown = release >= 0 and teams[frames.holder[release]] == teams[player]
        thrower = frames.holder[release] if thrown else NOBODY
        rows.append((player, start, end, defender, first, last, earliest, thrower, release))
    return Runs(*np.array(rows, np.intp).reshape(-1, len(Runs._fields)).T.copy())


def possible(runs: Runs, shifts: Ints) -> Flags:
    """Flag, by run and shift, whether the shifted run stays within the data."""
    inside = runs.end[:, None] + np.maximum(shifts, 0) <= runs.last[:, None]
    return np.asarray(inside & (runs.start[:, None] + shifts >= runs.earliest[:, None]))


@kernel
def _shift(
    real_positions: Floats,
    real_velocities: Floats,
    runs: Runs,
    movers: Ints,
    run: Ints,
    shift: Ints,
    row: Ints,
    positions: Floats,
    velocities: Floats,
) -> None:
    for at in range(len(row)):
        r = run[at]
        by = shift[at]
        now = row[at]
        p = movers[r]
        start = runs.start[r]
        if p == NOBODY or by == 0 or now < start + min(by, 0):
            continue
        replayed = max(now - by, start)
        before = max(start - RUN_UP, runs.first[r])
        for axis in range(2):
            if replayed > runs.last[r]:
                positions[at, p, axis], velocities[at, p, axis] = np.nan, 0
                continue
            origin, velocity = real_positions[start, p, axis], real_velocities[replayed, p, axis]
            if by < 0:
                offset = real_positions[start + by, p, axis] - origin
            else:  # the player goes on at the pace of the run-up until the run begins
                pace = real_velocities[start, p, axis]
                if before < start:
                    pace = (origin - real_positions[before, p, axis]) * RATE / (start - before)
                offset = pace * min(now - start, by) / RATE
                velocity = pace if now < start + by else velocity
            positions[at, p, axis] = real_positions[replayed, p, axis] + offset
            velocities[at, p, axis] = velocity


def play(ticks: Ticks, runs: Runs, run: Ints, shift: Ints, row: Ints) -> Frames:
    """Give a frame for each run, shift and row: that row with that run so shifted."""
    real = ticks.frames
    frames = ticks.frames[row]
    moved = frames.positions, cast(Floats, frames.velocities)
    for movers in (runs.player, runs.defender):
        _shift(real.positions, ticks.velocities, runs, movers, run, shift, row, *moved)

    # A throw aimed at the real run says nothing of another, so it is never made.
    kept = np.flatnonzero((runs.thrower[run] != NOBODY) & (row >= runs.release[run]))
    thrower, release = runs.thrower[run[kept]], runs.release[run[kept]]
    grip = real.ball[release] - real.positions[release, thrower]
    frames.ball[kept] = frames.positions[kept, thrower] + grip
    frames.holder[kept], frames.possession[kept] = thrower, real.possession[release]
    frames.restart[kept] = real.restart[release]
    return frames
