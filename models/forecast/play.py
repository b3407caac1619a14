"""Tracking at 10 Hz in which no tick depends on a later frame.

A prepared match will not do: its velocities, mended spikes and inferred possession all look ahead.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from models.ball.reconstruct import match_in_play, reconstruct
from models.domain import arrays
from models.domain.actions import event_class
from models.domain.match import ORIGINAL_COLUMNS, Match, Player, period_slices
from models.domain.types import NOBODY, TEAMS, Flags, Floats, Ints, Times
from models.kernels.jit import kernel
from models.motion.causal_camera import causal_positions
from models.motion.off_camera import logged_changes
from models.preparation.causal_possession import follow_team, nearest_team, new_memory
from models.preparation.possession import ball_distances
from models.preparation.velocities import TOP_SPEED
from models.sports import SPORTS, SportName

RATE = 10  # ticks a second
TOP_BALL_SPEED = 60.0  # m/s; a faster step is the ball being put somewhere else
OUT_BY = 1.0  # m beyond a line at which the ball is surely out
_EARLY = 1e-6  # s; times are often rounded
_PLAYS = event_class.is_in(["give", "keep", "shot", "restart"])


@dataclass(frozen=True)
class CausalPlay:
    """This holds one or more matches. Every array has a row for each tick."""

    sport: SportName
    match: Ints
    period: Ints
    time: Times
    ball: Floats  # ticks × 2
    positions: Floats  # ticks × teams × squad × 2, in shirt order, NaN where absent
    half: Floats  # ticks × 2: half the pitch's length and width
    possession: Ints  # an index of TEAMS, or NOBODY
    home_direction: Ints
    age: Ints  # ticks since the last stoppage, this one included, as known at the time
    settled_age: Ints  # the same in hindsight, which may choose examples but is never an input
    # This flags, as ticks × teams × squad, the positions that are estimates. None is nobody.
    estimated: Flags | None = None

    @classmethod
    def of_attack(
        cls, sport: SportName, ball: Floats, positions: Floats, half: Floats, spell: int
    ) -> "CausalPlay":
        """Builds spells of that many ticks, in which the first team has the ball and attacks +x."""
        ticks = np.arange(len(ball))
        ones = np.ones(len(ball), np.int8)
        age = ticks % spell + 1
        return cls(sport, ones, ones, ticks / RATE, ball, positions, half, 0 * ones, ones, age, age)

    @cached_property
    def direction(self) -> Floats:
        """Gives the sign of x towards which the team in possession attacks."""
        return np.asarray(self.home_direction * (1 - 2 * self.possession), np.float32)

    def is_estimated(self, ticks: Ints, slots: Ints) -> Flags:
        """A slot is a player's index in the two squads laid end to end."""
        if self.estimated is None:
            return np.zeros(np.broadcast_shapes(ticks.shape, slots.shape), np.bool_)
        return np.asarray(self.estimated.reshape(len(self.time), -1)[ticks, slots])

    @cached_property
    def most_present(self) -> int:
        """Gives the most players that one team has at any tick."""
        return int((~np.isnan(self.positions[..., 0])).sum(2, np.int16).max(initial=1))

    @cached_property
    def line_ups(self) -> Floats:
        """Gives ticks × teams × places × (x, y, speed, heading), each team attacking +x."""
        places = _fill_places(self.positions, SPORTS[self.sport].team_size)
        forward = self.home_direction[:, None].astype(np.float32) * np.array([1, -1], np.float32)
        places *= forward[..., None, None]
        step = np.diff(places, axis=0, prepend=np.float32(np.nan)) * RATE
        speed = np.hypot(step[..., 0], step[..., 1])
        speed[(speed > 2 * TOP_SPEED) | (self.age <= 1)[:, None, None]] = np.nan
        # Adding 0 turns -0 into 0, so that standing still has one heading at either end.
        heading = np.arctan2(step[..., 1] + 0, step[..., 0] + 0) + 0 * speed
        return np.concatenate([places, speed[..., None], heading[..., None]], -1)


@kernel
def _fill_places(positions: Floats, size: int) -> Floats:
    """The first `size` of a squad keep their own places; the others take those left empty."""
    places = np.full((len(positions), 2, size, 2), np.nan, np.float32)
    for tick in range(len(positions)):
        for team in range(2):
            empty = 0
            for player in range(positions.shape[2]):
                while empty < size and not np.isnan(places[tick, team, empty, 0]):
                    empty += 1
                place = player if player < size else empty
                if place < size:
                    for axis in range(2):
                        places[tick, team, place, axis] = positions[tick, team, player, axis]
    return places


@kernel
def _extrapolate(
    time: Times, tracks: Floats, rows: Ints, ticks: Times, columns: Ints, top_speed: float
) -> Floats:
    """Takes each tick from its row and the one before, as interpolating would look ahead."""
    values = np.full((len(ticks), len(columns), 2), np.nan, np.float32)
    for tick in range(len(ticks)):
        row = rows[tick]
        if row < 0:
            continue
        before = max(row - 1, 0)
        seconds = time[row] - time[before]
        ahead = min((ticks[tick] - time[row]) / seconds, 2 + 0.1 / seconds) if seconds else 0.0
        for place, column in enumerate(columns):
            if column != NOBODY:
                x, y = tracks[row, column, 0], tracks[row, column, 1]
                dx, dy = x - tracks[before, column, 0], y - tracks[before, column, 1]
                if dx * dx + dy * dy <= (top_speed * seconds) ** 2:
                    x, y = x + ahead * dx, y + ahead * dy
                values[tick, place, 0], values[tick, place, 1] = x, y
    return values


def squads(players: Sequence[Player]) -> Ints:
    """Gives each team's player indices in shirt order, padded with NOBODY."""

    def shirt(index: int) -> tuple[float, list[int | str]]:
        number = players[index].shirt
        parts = re.split(r"([0-9]+)", players[index].id)
        natural = [int(part) if at % 2 else part for at, part in enumerate(parts)]
        return math.inf if number is None else number, natural

    teams = [sorted((i for i, p in enumerate(players) if p.team == t), key=shirt) for t in TEAMS]
    size = max(map(len, teams))
    return np.array([team + [NOBODY] * (size - len(team)) for team in teams], np.intp)


def resample(
    time: Times, ball: Floats, positions: Floats, order: Ints, ticks: Times
) -> tuple[Floats, Floats, Ints]:
    """Gives the ball, the squads and the latest frame at each tick of one period."""
    rows = np.searchsorted(time, ticks + _EARLY) - 1
    one = np.zeros(1, np.intp)
    balls = _extrapolate(time, ball.reshape(-1, 1, 2), rows, ticks, one, TOP_BALL_SPEED)[:, 0]
    # Whether a player's position is a spike to mend is known only a frame later.
    players = _extrapolate(time, positions, rows - 1, ticks, order.ravel(), 2 * TOP_SPEED)
    return balls, players.reshape(len(ticks), *order.shape, 2), rows


def _nearest_team(ball: Floats, positions: Floats, reach: float) -> Ints:
    teams = np.repeat(np.arange(2, dtype=np.int8), positions.shape[2])
    distance = ball_distances(
        positions.reshape(len(ball), len(teams), 2), np.ascontiguousarray(ball)
    )
    return nearest_team(distance, teams, reach)


def run_lengths(holds: Flags) -> Ints:
    """Counts the consecutive true rows that end at each row."""
    return np.arange(len(holds)) - arrays.latest(~holds, before_any=-1)


def _marked(ticks: Times, events: pl.DataFrame, value: pl.Expr) -> Ints:
    """Gives, at each tick, `value` of the latest event for which it is not null."""
    known = events.select("start_time", value=value.cast(pl.Int8)).drop_nulls()
    latest = np.searchsorted(known["start_time"].to_numpy(), ticks + _EARLY)
    return np.append(np.int8(NOBODY), known["value"].to_numpy())[latest]


def _possession(ticks: Times, near: Ints, events: pl.DataFrame) -> Ints:
    """Gives the team of the last player to have had the ball, or else of the last event."""
    touch = follow_team(ticks, near, np.full_like(near, NOBODY), new_memory())
    logged = pl.when(_PLAYS).then(pl.col("team") == TEAMS[1])
    return np.where(touch != NOBODY, touch, _marked(ticks, events, logged))


def _ages(ball: Floats, near: Ints, live: Flags, settled: Flags) -> tuple[Ints, Ints]:
    """Counts the ticks of unbroken play, both as known at the time and in hindsight."""
    step = np.hypot(*np.diff(ball, axis=0, prepend=ball[:1]).T)
    # Some providers move the ball from one holder to the next in a single frame.
    jumped = (step > TOP_BALL_SPEED / RATE) & (near == NOBODY)
    live = live & ~np.isnan(ball[:, 0]) & ~jumped
    return run_lengths(live), run_lengths(live & settled)


def _ticks(time: Times, longest_step: float) -> Times:
    """Gives every tenth of a second. A gap in the tracking leaves only one tick to mark it."""
    gaps = np.flatnonzero(np.diff(time) > longest_step)
    starts, ends = time[np.append(0, gaps + 1)], time[np.append(gaps, -1)]
    stretches = [
        np.arange(math.ceil((start - _EARLY) * RATE), math.floor((end + _EARLY) * RATE) + 1) / RATE
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
    return np.concatenate([np.append(ticks, np.nan) for ticks in stretches])


def _known_at_the_time(match: Match) -> tuple[Floats, Ints | None]:
    """Return a ball that does not look ahead, and such a possession if there is one."""
    frames = match.frames
    if match.info.ball_tracked:
        sent = (frames.sent_possession != NOBODY) | (frames.sent_holder != NOBODY)
        # Before the provider's first word in a period, the match's possession is hindsight.
        last = arrays.latest(sent | (np.diff(frames.period, prepend=0) != 0))
        possession = np.where(sent[last], frames.tracked_possession, NOBODY)
        return frames.tracked_ball, possession if sent.any() else None
    track = reconstruct(match, causal=True)
    # It is at a player, so it is read a frame late as they are.
    ball = np.roll(track.ball, 1, axis=0)
    ball[np.diff(frames.period, prepend=0) != 0] = np.nan
    return ball, track.possession


def from_match(match: Match) -> CausalPlay:
    info, order = match.info, squads(match.info.players)
    frames = match.frames.seen_only()  # A match's own estimates are made in hindsight.
    sport = SPORTS[info.sport].on(info.pitch)
    changes = logged_changes(match.events)
    known_ball, possession = _known_at_the_time(match)
    logged = match.events.with_columns(**ORIGINAL_COLUMNS)
    logged = logged.sort("start_time", maintain_order=True)
    half = np.array([info.pitch.length / 2, info.pitch.width / 2], np.float32)
    longest_step = min(max(0.35, 1.5 / (info.frame_rate or RATE)), 1.5)
    live = match_in_play(match, match.events, frames.tracked_ball, causal=True)
    periods = []
    for period, rows in period_slices(frames.period):
        own = frames[rows]
        events = logged.filter(period=period)
        marked = _ticks(own.time, longest_step)
        gap = np.isnan(marked)
        ticks = np.fmax.accumulate(np.append(own.time[0], marked))[1:]
        ball, positions, latest = resample(own.time, known_ball[rows], own.positions, order, ticks)
        ball[gap] = np.nan
        near = _nearest_team(ball, positions, SPORTS[info.sport].reach)
        estimated = np.zeros(positions.shape[:3], np.bool_)
        if match.frames[rows].estimated.any():
            left = [change for change in changes if change.period == period]
            filled = causal_positions(
                sport, info.players, own.time, own.positions, known_ball[rows], left
            )
            estimated = np.isnan(positions[..., 0])
            both = resample(own.time, known_ball[rows], filled, order, ticks)[1]
            positions[estimated] = both[estimated]
            estimated &= ~np.isnan(positions[..., 0])
        team = _possession(ticks, near, events) if possession is None else possession[rows][latest]
        periods.append(
            CausalPlay(
                info.sport,
                np.zeros(len(ticks), np.int16),
                own.period[latest],
                ticks,
                ball,
                positions,
                np.tile(half, (len(ticks), 1)),
                team.astype(np.int8),
                own.home_direction[latest].astype(np.int8),
                *_ages(ball, near, live[rows][latest], own.in_play[latest]),
                estimated,
            )
        )
    return _joined(periods, numbered=False)


def _joined(plays: Sequence[CausalPlay], numbered: bool) -> CausalPlay:
    squad = max(play.positions.shape[2] for play in plays)
    lengths = [len(play.time) for play in plays]
    positions = np.full((sum(lengths), 2, squad, 2), np.nan, np.float32)
    estimated = np.zeros(positions.shape[:3], np.bool_)
    for play, end in zip(plays, np.cumsum(lengths), strict=True):
        own = np.s_[end - len(play.time) : end, :, : play.positions.shape[2]]
        positions[own] = play.positions
        if play.estimated is not None:
            estimated[own] = play.estimated
    rest = CausalPlay.__dataclass_fields__.keys() - {"sport", "match", "positions", "estimated"}
    return CausalPlay(
        sport=plays[0].sport,
        match=np.repeat(np.arange(len(plays), dtype=np.int16) * numbered, lengths),
        positions=positions,
        estimated=estimated if estimated.any() else None,
        **{name: np.concatenate([getattr(play, name) for play in plays]) for name in rest},
    )


def join(matches: Sequence[CausalPlay]) -> CausalPlay:
    return _joined(matches, numbered=True)
