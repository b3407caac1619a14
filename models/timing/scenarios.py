"""Counterfactual play: one run starts earlier, later or never, and the defenders may reply."""

import math
from typing import NamedTuple, cast

import numpy as np

from models.domain.match import Frames, team_indices
from models.domain.types import NOBODY, Flags, Floats, Ints
from models.kernels.jit import inlined, kernel
from models.motion.reply import STEP
from models.timing.detection import Spans
from models.timing.replies import Defence, steps_for
from models.timing.ticks import RATE, Ticks, steps_on

LONGEST_FLIGHT = 6 * RATE  # ticks from a release to the catch
RUN_UP = RATE  # ticks over which the pace before a run is measured
NEVER = 10_000  # the shift of a run that is never made
COASTING = 2.0  # s, the time constant with which the player slows down instead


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

    def take(self, some: slice | Ints) -> "Runs":
        return Runs(*(column[some] for column in self))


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
    inside = runs.end[:, None] + np.maximum(shifts, 0) % NEVER <= runs.last[:, None]
    return np.asarray(inside & (runs.start[:, None] + shifts >= runs.earliest[:, None]))


@inlined
def _shifted(
    positions: Floats, velocities: Floats, p: int, start: int, first: int, by: int, now: int
) -> tuple[float, float, float, float]:
    """Give the player's place and velocity at row `now`, once the shifted track has parted."""
    replayed = max(now - by, start)
    x, y = positions[replayed, p, 0], positions[replayed, p, 1]
    vx, vy = velocities[replayed, p, 0], velocities[replayed, p, 1]
    x0, y0 = positions[start, p, 0], positions[start, p, 1]
    if by < 0:
        return x + positions[start + by, p, 0] - x0, y + positions[start + by, p, 1] - y0, vx, vy

    # The player goes on at the pace of the run-up until the run begins.
    pace_x, pace_y = velocities[start, p, 0], velocities[start, p, 1]
    before = max(start - RUN_UP, first)
    if before < start:
        pace_x = (x0 - positions[before, p, 0]) * RATE / (start - before)
        pace_y = (y0 - positions[before, p, 1]) * RATE / (start - before)
    if by == NEVER:
        left = math.exp(-(now - start) / RATE / COASTING)
        coasted = COASTING * (1 - left)
        return x + pace_x * coasted, y + pace_y * coasted, pace_x * left, pace_y * left
    if now < start + by:
        vx, vy = pace_x, pace_y
    waited = min(now - start, by) / RATE
    return x + pace_x * waited, y + pace_y * waited, vx, vy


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
    starts, firsts, lasts = runs.start, runs.first, runs.last
    for at in range(len(row)):
        r = run[at]
        by = shift[at]
        p = movers[r]
        if p == NOBODY or by == 0 or row[at] < starts[r] + min(by, 0):
            continue
        x, y, vx, vy = np.nan, np.nan, 0.0, 0.0
        if row[at] - by <= lasts[r]:
            x, y, vx, vy = _shifted(
                real_positions, real_velocities, p, starts[r], firsts[r], by, row[at]
            )
        positions[at, p, 0], positions[at, p, 1] = x, y
        velocities[at, p, 0], velocities[at, p, 1] = vx, vy


@kernel
def _detours(positions: Floats, velocities: Floats, runs: Runs, shift: Ints, steps: int) -> Floats:
    """Give how far each shifted runner is from the real track, at each step after they part."""
    detours = np.empty((len(shift), steps, 2), np.float32)
    for r, by in enumerate(shift):
        p, start = runs.player[r], runs.start[r]
        for step in range(steps):
            now = min(start + min(by, 0) + (step + 1) * STEP, runs.last[r] + min(by, 0))
            x, y, _, _ = _shifted(positions, velocities, p, start, runs.first[r], by, now)
            detours[r, step, 0] = x - positions[now, p, 0]
            detours[r, step, 1] = y - positions[now, p, 1]
    return detours


def play(
    ticks: Ticks, runs: Runs, run: Ints, shift: Ints, row: Ints, defence: Defence | None = None
) -> Frames:
    """Give a frame for each run, shift and row: that row with that run so shifted.

    With a `defence`, the defenders reply. Each scenario's rows should then stand together.
    """
    real = ticks.frames
    frames = ticks.frames[row]
    moved = frames.positions, cast(Floats, frames.velocities)
    for movers in (runs.player, runs.defender):
        _shift(real.positions, ticks.velocities, runs, movers, run, shift, row, *moved)

    begins = (np.diff(run, prepend=-1) != 0) | (np.diff(shift, prepend=0) != 0)
    begins &= shift != 0
    if defence and begins.any():
        changed, by = runs.take(run[begins]), shift[begins]
        origins = changed.start + np.minimum(by, 0)
        scenario = np.cumsum(begins) - 1
        since = np.where(shift == 0, 0, row - origins[scenario])
        detours = _detours(real.positions, ticks.velocities, changed, by, steps_for(since))
        defence.reply(ticks, changed.player, origins, detours, scenario, since, frames)

    # A throw aimed at the real run says nothing of another, so it is never made.
    kept = np.flatnonzero((runs.thrower[run] != NOBODY) & (row >= runs.release[run]))
    thrower, release = runs.thrower[run[kept]], runs.release[run[kept]]
    grip = real.ball[release] - real.positions[release, thrower]
    frames.ball[kept] = frames.positions[kept, thrower] + grip
    frames.holder[kept], frames.possession[kept] = thrower, real.possession[release]
    frames.restart[kept] = real.restart[release]
    return frames


def rows_during(runs: Runs, run: Ints, shift: Ints, every: int = 1) -> tuple[Ints, Ints]:
    """Give the rows that each run covers at its shift, one run after another, and their counts."""
    lengths = (runs.end - runs.start)[run] // every + 1
    first = runs.start[run] + np.where(shift == NEVER, 0, shift)
    before = np.cumsum(lengths) - lengths
    return every * np.arange(lengths.sum()) + np.repeat(first - every * before, lengths), lengths


def during(
    ticks: Ticks, runs: Runs, run: Ints, shift: Ints, defence: Defence | None, every: int = 1
) -> tuple[Frames, Ints, Ints]:
    """Give the frames of each run at its shift, each frame's runner, and where each run's end."""
    row, lengths = rows_during(runs, run, shift, every)
    run, shift = np.repeat(run, lengths), np.repeat(shift, lengths)
    return play(ticks, runs, run, shift, row, defence), runs.player[run], np.cumsum(lengths)
