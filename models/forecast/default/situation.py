"""What the default model sees: the ball's motion, and both teams as sets with no order.

Points and vectors are complex numbers, with the attack going +x. Mirroring the pitch from side
to side therefore keeps every scalar and real part, and negates every imaginary part.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.domain.sport import Sport
from models.domain.types import NOBODY, Flags, Floats, Ints
from models.forecast.play import RATE, TOP_BALL_SPEED
from models.forecast.windows import Windows
from models.preparation.velocities import TOP_SPEED
from models.sports import SPORTS

Vectors = NDArray[np.complex64]
Groups = list[NDArray[Any]]  # each is features × windows, real or complex

BALL_LAGS = (0, 1, 2, 3, 5, 8, 11, 15)  # ticks
PLAYER_LAGS = (0, 1, 2, 5, 10)
FLIGHT = np.array([0.1, 0.25, 0.45, 0.7, 1.0, 1.4, 1.9, 2.5], np.float32)  # s ahead
DRAG = 2.5  # s in which a loose ball loses all but 1/e of its speed
FAR = 1e3  # m: where an absent player is put
_AXES = (np.real, np.imag)


@dataclass(frozen=True)
class Situation:
    pooled: Floats  # windows × features
    mirror: Floats  # the sign that mirroring gives each of those features
    place: Floats  # of the ball, as windows × 2
    # The rest are windows × players × …, with no players if the model is univariate.
    slots: Ints  # each player's index in the two squads laid end to end, or NOBODY
    motion: Floats  # 2 × the offset from the ball, the velocity and three of its changes
    present: Floats
    scalars: Floats  # which mirroring keeps
    vectors: Floats  # x and y in turn


def _complex(xy: Floats) -> Vectors:
    return np.ascontiguousarray(xy).view(np.complex64)[..., 0]


def _capped(vectors: Vectors, most: float) -> Vectors:
    return np.asarray(vectors * (most / np.maximum(np.abs(vectors), most)))


def _dot(a: Vectors, b: Vectors) -> Floats:
    return (a * b.conj()).real


def _ball(windows: Windows) -> tuple[Groups, Vectors, Vectors]:
    """Gives the ball's features, place and velocity."""
    play = windows.play
    now = windows.moments
    lags = np.array([*BALL_LAGS, windows.horizon // 2, windows.horizon - 1])
    track = _complex(play.ball)[now - lags[:, None]] * play.direction[now]
    place = track[0]
    half = play.half[now].T
    legs = (track[:-3] - track[1:-2]) * (RATE / np.diff(lags[:-2])[:, None]).astype(np.float32)
    velocity = legs[0] = np.where(np.abs(legs[0]) < TOP_BALL_SPEED, legs[0], 0)
    legs = _capped(legs, TOP_BALL_SPEED / 2)
    x, y = place.real / half[0], place.imag / half[1]
    room = np.maximum(half[0] - place.real * np.sign(velocity.real), 0)
    groups: Groups = [
        legs,
        _capped(legs[:3], 3),
        np.abs(legs[::2]),
        place - track[-2:],
        np.array([x + 1j * y, x * x * x + 1j * y * y * y]),
        np.array([x * x, y * y, velocity.real * np.exp(-room / 15)]),
    ]
    return groups, place, velocity


def _first_to_ball(
    offset: Vectors, velocity: Vectors, ball_velocity: Vectors, sport: Sport
) -> tuple[Floats, Vectors, Floats]:
    """Gives each player's chance of being first to the rolling ball, and where and when.

    This is pitch control, taken along the ball's own path.
    """
    seconds = FLIGHT[:, None, None, None]
    ball = ball_velocity * (DRAG * (1 - np.exp(-FLIGHT / DRAG)))[:, None]
    gap = np.abs(offset + velocity * np.minimum(seconds, 0.7) - ball[:, None, None])
    gap -= sport.reach + 0.4 * sport.params.max_speed * seconds**2 / (0.5 + seconds)
    rate = 1 / (1 + np.exp(np.minimum(gap / (0.3 + 0.5 * seconds), 30)))
    total = rate.sum((1, 2))
    hazard = 6 * total * np.diff(FLIGHT, prepend=np.float32(0))[:, None]
    loose = np.exp(-hazard.cumsum(0))
    taken = -np.diff(loose, axis=0, prepend=np.float32(1))
    chance = np.einsum("stpw,sw->tpw", rate, taken / total)
    taken[-1] += loose[-1]
    return chance, (taken * ball).sum(0), (taken * FLIGHT[:, None]).sum(0)


class _Teams:
    """Arrays are teams × players × windows, the team in possession first."""

    def __init__(
        self, windows: Windows, place: Vectors, ball_velocity: Vectors, hidden: Flags | None
    ) -> None:
        play, sport = windows.play, SPORTS[windows.play.sport]
        own = play.possession[windows.moments]
        ticks = windows.moments - np.c_[list(PLAYER_LAGS)]
        teams = np.array([own, 1 - own], np.intp)
        squads = _complex(play.positions)
        absent = np.isnan(squads[windows.moments, teams])
        # Substitutes would only cost time, so those on the pitch are gathered first.
        chosen = absent.argsort(2, kind="stable")[..., : play.most_present].swapaxes(1, 2)
        slots = np.ascontiguousarray(chosen) + teams[:, None] * squads.shape[2]
        rows = ticks[:, None, None] * squads[0].size + slots
        track = squads.take(rows) * play.direction[windows.moments]
        if hidden is not None:
            track[:, hidden] = np.nan
        self.place = place
        self.ball_velocity = ball_velocity
        self.unit = sport.pitch.length / 100
        self.present = ~np.isnan(track[0])
        self.slots = np.where(self.present, slots, NOBODY)
        self.offset = np.where(self.present, track[0] - place, FAR)

        estimated = play.is_estimated(ticks[:, None, None], slots)

        def rate(late: int, early: int) -> Vectors:
            change = (track[late] - track[early]) * (
                RATE / (PLAYER_LAGS[early] - PLAYER_LAGS[late])
            )
            # The step from an estimate to a sighting is not the player's own.
            alike = estimated[late] == estimated[early]
            return np.where(self.present & alike & (np.abs(change) <= 1.5 * TOP_SPEED), change, 0)

        self.velocity, self.trend = rate(0, 2), rate(0, 4)
        self.turn = self.velocity - rate(2, 3)
        self.latest_turn = rate(0, 1) - self.velocity
        self.distance = np.abs(self.offset) / self.unit
        self.speed = np.abs(self.velocity)
        self.chance, self.where, self.when = _first_to_ball(
            self.offset, self.velocity, ball_velocity, sport
        )
        self.chance *= self.present
        self.won = self.chance.sum(1)
        self.edge = self.won[0] - self.won[1]
        soon = self.offset + 0.5 * self.velocity
        gaps = np.abs(soon[0, :, None] - np.where(self.present[1], soon[1], -FAR))
        self.space = np.minimum(np.array([gaps.min(1), gaps.min(0)]), 12)  # to an opponent
        self.motion = np.array([self.offset, self.velocity, self.turn, self.trend])
        self.winner = (self.motion * self.chance).sum((1, 2))

    def pooled(self) -> Groups:
        """Averages each team's motion with weights that pick out one kind of player."""
        near, close = np.exp(-self.distance / 8), np.exp(-self.distance / 2)
        within_pass = np.sqrt(near)
        weights = np.array(
            [
                np.ones_like(near),
                0.1 * near,
                0.01 * close,
                1e-4 * np.square(self.speed**2) * within_pass,
                1e-3 * self.space**2 * within_pass * (1 - close),
            ]
        )
        weights *= self.present
        weights /= weights.sum(2, keepdims=True) + 1e-3  # a mean of nobody is 0
        flat = np.array([self.motion.real, self.motion.imag])
        real, imaginary = np.einsum("ktpw,cvtpw->ckvtw", weights, flat)
        means = real + 1j * imaginary
        advance = np.where(self.present, self.offset.real, np.nan)
        ends = np.concatenate([np.fmax.reduce(advance, 1), np.fmin.reduce(advance, 1)])
        flying = 1 - np.exp(-np.square(np.abs(self.where) / (5 * self.unit)))
        edge = self.edge
        when = self.when
        return [
            means.reshape(-1, len(edge)),
            self.winner,
            np.array([self.where, self.ball_velocity * when, _capped(self.where, 5 * self.unit)]),
            np.array([edge, when, (self.chance[0] * self.space[0]).sum(0), edge * when]),
            flying * np.array([*means[0, :3].sum(1), self.winner[1], self.where, self.place]),
            np.array([flying, flying * edge]),
            self.won,
            (self.speed * weights[1]).sum(1),
            close.sum(1),
            np.nan_to_num(ends),
            ((self.offset.real > 0) * weights[0]).sum(1),
        ]

    def tokens(self) -> Groups:
        """Gives each player's own features, scaled to about unit size."""
        team = np.array([1, -1], np.float32)[:, None, None]
        away: NDArray[Any] = self.offset / (self.distance * self.unit + 1)
        ball = self.ball_velocity
        carried = self.winner[1]
        scalars = [
            team,
            team * self.edge,
            np.log(self.distance + 1) - 2.5,
            2 * np.exp(-self.distance / 2),
            3 * self.chance,
            2 * np.sqrt(self.chance),
            self.space / 4 - 1,
            self.speed / 2 - 1,
            _dot(self.velocity, away) / 2,
            _dot(self.turn, away),
            _dot(self.turn, self.velocity) / 3,
            _dot(2 * ball / (np.abs(ball) + 2), away),
            _dot(2 * carried / (np.abs(carried) + 1), away),
            team * away.real,
            team * self.velocity.real / 2,
            team * self.turn.real,
            np.abs(ball) / 8,
            self.when,
            np.abs(self.place.imag + self.offset.imag) / (15 * self.unit),
            team * (self.place.real + self.offset.real) / (25 * self.unit),
        ]
        far = 10 * self.unit
        vectors = [self.offset / far, away, self.velocity / 3, self.turn, self.trend / 3]
        vectors += [ball / 10, self.where / far]

        def by_window(features: Groups, kind: type) -> NDArray[Any]:
            table: NDArray[Any] = np.empty((len(features), *self.present.shape), kind)
            for row, feature in zip(table, features, strict=True):
                row[:] = feature
            return np.ascontiguousarray(table.reshape(len(features), -1, len(ball)).T)

        motion = [self.offset * self.present, *self.motion[1:], self.latest_turn]
        return [
            by_window([self.slots], np.intp)[..., 0],
            np.stack([by_window([part(m) for m in motion], np.float32) for part in _AXES], 2),
            by_window([self.present], np.float32),
            by_window(scalars, np.float32),
            by_window(vectors, np.complex64).view(np.float32),
        ]


def describe(windows: Windows, players: bool, hidden: Flags | None = None) -> Situation:
    """`hidden` marks the players to treat as missing, as teams × `most_present` × windows."""
    groups, place, velocity = _ball(windows)
    nobody = np.zeros((len(windows), 0, 2, 5), np.float32)
    each: Groups = [np.zeros(nobody.shape[:2], np.intp), nobody, *[nobody[..., 0, :1]] * 3]
    if players:
        teams = _Teams(windows, place, velocity, hidden)
        groups += teams.pooled()
        each = teams.tokens()
    kept = [group.real for group in groups]
    negated = [group.imag for group in groups if group.dtype.kind == "c"]
    pooled = np.concatenate(kept + negated, dtype=np.float32).T
    mirror = np.ones(pooled.shape[1], np.float32)
    mirror[sum(map(len, kept)) :] = -1
    return Situation(pooled, mirror, np.stack([place.real, place.imag], 1), *each)
