"""Finding the runs that attackers make off the ball."""

import math
from typing import NamedTuple

import numpy as np

from models.domain.match import team_indices
from models.domain.params import LONGEST_RUN, Detection
from models.domain.types import Flags, Floats, Ints
from models.kernels.jit import inlined, kernel
from models.timing.ticks import RATE, Ticks, count, steps_on

_RISING = 0.02  # m/s in one tick; less is a steady pace


class Spans(NamedTuple):
    """Runs are kept as columns: a player's index, and the first and the last row."""

    player: Ints
    start: Ints
    end: Ints


@inlined
def _speed(velocities: Floats, row: int, player: int) -> float:
    return math.sqrt(velocities[row, player, 0] ** 2 + velocities[row, player, 1] ** 2)


@kernel
def _last_row(
    positions: Floats,
    velocities: Floats,
    joined: Flags,
    free: Flags,
    player: int,
    row: int,
    pace: float,
    turn_cosine: float,
) -> int:
    """Find where the run that is under way at `row` ends."""
    heading_x = heading_y = 0.0
    while steps_on(positions, joined, row + 1, player) and free[row + 1, player]:
        x, y = velocities[row, player, 0], velocities[row, player, 1]
        next_x, next_y = velocities[row + 1, player, 0], velocities[row + 1, player, 1]
        speed, next_speed = _speed(velocities, row, player), _speed(velocities, row + 1, player)
        heading_x, heading_y = heading_x + x / max(speed, 1e-6), heading_y + y / max(speed, 1e-6)
        if (
            (next_speed <= speed and next_speed <= pace)
            or x * next_x + y * next_y < turn_cosine * speed * next_speed
            or heading_x * next_x + heading_y * next_y < 0
        ):
            break
        row += 1
    return row


@kernel
def _first_row(
    positions: Floats, velocities: Floats, joined: Flags, free: Flags, player: int, row: int
) -> int:
    """Find where the speed began to rise."""
    while (
        steps_on(positions, joined, row, player)
        and free[row - 1, player]
        and _speed(velocities, row - 1, player) < _speed(velocities, row, player) - _RISING
    ):
        row -= 1
    return row


@kernel
def _peak(velocities: Floats, player: int, start: int, end: int) -> float:
    return max([_speed(velocities, row, player) for row in range(start, end + 1)])


def _seen_positions(ticks: Ticks) -> Floats:
    """No run is found in an estimate of where a player went."""
    return ticks.frames.seen_only().positions


def _free(ticks: Ticks) -> tuple[Flags, Flags]:
    """Flag, by row and player, who is seen attacking off the ball in live play, and who has it."""
    frames = ticks.frames
    holding = frames.holder[:, None] == np.arange(len(ticks.players))
    if np.isnan(frames.ball).all():  # Nobody is known to be attacking, so every run counts.
        return ~holding & frames.in_play[:, None], holding
    attacking = frames.possession[:, None] == team_indices(ticks.players)
    live = frames.in_play & ~np.isnan(frames.ball[:, 0])
    return attacking & ~holding & ~frames.estimated & live[:, None], holding


@kernel
def _bursts(
    positions: Floats,
    velocities: Floats,
    joined: Flags,
    free: Flags,
    holding: Flags,
    acceleration: float,
    rest: int,
) -> Flags:
    """Flag the rows at which an attacker speeds up hard, not having held the ball lately."""
    bursts = np.zeros(free.shape, np.bool_)
    rested_from = np.zeros(free.shape[1], np.intp)
    for row in range(len(free) - 1):
        if not joined[row]:
            rested_from[:] = 0
        for p in range(free.shape[1]):
            if holding[row, p]:
                rested_from[p] = row + rest
            if free[row, p] and row >= rested_from[p] and row:
                ax = (velocities[row + 1, p, 0] - velocities[row - 1, p, 0]) * (RATE / 2)
                ay = (velocities[row + 1, p, 1] - velocities[row - 1, p, 1]) * (RATE / 2)
                bursts[row, p] = (
                    ax * ax + ay * ay > acceleration**2
                    and ax * velocities[row, p, 0] + ay * velocities[row, p, 1] > 0
                    and steps_on(positions, joined, row, p)
                    and steps_on(positions, joined, row + 1, p)
                )
    return bursts


def _turn_cosine(rules: Detection) -> float:
    return math.cos(math.radians(rules.turn_rate / RATE))


def _crowded(ticks: Ticks, runs: Spans, rules: Detection) -> Flags:
    frames = ticks.frames
    teams = team_indices(ticks.players)
    offset = frames.positions[runs.end] - frames.positions[runs.end, runs.player][:, None]
    distance = np.linalg.norm(offset, axis=2)
    mate = (teams == teams[runs.player, None]) & (np.arange(len(teams)) != runs.player[:, None])
    velocity = frames.velocities[runs.end, runs.player][:, None]
    along = math.cos(math.radians(45 / 2)) * distance * np.linalg.norm(velocity, axis=2)
    ahead = ((offset * velocity).sum(2) > along) & (distance < rules.cone_length)
    near = distance < rules.crowd_radius
    return np.asarray(((mate & near).sum(1) >= 2) | ((mate & ahead).sum(1) >= 2))


def detect(ticks: Ticks, rules: Detection) -> Spans:
    """Find the runs, in order of their starts."""
    free, holding = _free(ticks)
    track = _seen_positions(ticks), ticks.velocities, ticks.joined, free
    bursts = _bursts(*track, holding, float(rules.acceleration), count(rules.rest))
    pace = float(rules.speed)
    cosine = _turn_cosine(rules)
    shortest, longest = count(rules.min_duration), count(rules.max_duration)
    found = []
    done = [-1] * len(ticks.players)
    rows, players = np.divmod(np.flatnonzero(bursts), len(ticks.players))
    for row, player in zip(rows.tolist(), players.tolist(), strict=True):
        if row <= done[player]:
            continue
        end = _last_row(*track, player, row, pace, cosine)
        if end - row > longest:
            continue  # a later burst may yet begin a run that is short enough
        if end - row >= shortest and _peak(track[1], player, row, end) >= rules.peak_speed:
            start = _first_row(*track, player, row)
            found.append((max(start, done[player] + 1, end - count(LONGEST_RUN)), player, end))
        done[player] = end
    starts, players, ends = np.array(sorted(found), np.intp).reshape(-1, 3).T
    runs = Spans(players, starts, ends)
    clear = ~_crowded(ticks, runs, rules)
    return Spans(*(column[clear] for column in runs))


def ends_of(ticks: Ticks, players: Ints, starts: Ints, rules: Detection) -> Ints:
    """Find where named runs end. The first `min_duration` counts whatever the player does."""
    track = _seen_positions(ticks), ticks.velocities, ticks.joined, _free(ticks)[0]
    rows = np.minimum(starts + count(rules.min_duration), len(ticks.joined) - 1)
    ends = [
        _last_row(*track, player, row, float(rules.speed), _turn_cosine(rules))
        for player, row in zip(players.tolist(), rows.tolist(), strict=True)
    ]
    return np.asarray(np.minimum(np.array(ends, np.intp), starts + count(rules.max_duration)))
