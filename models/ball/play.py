"""Holds what the reconstruction knows of one period: the players and the touches of the ball."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.domain.actions import GIVES, KEEPS, event_class
from models.domain.arrays import latest
from models.domain.match import Frames, Player, nearest, player_indices, team_indices
from models.domain.pitch import Pitch
from models.domain.sport import BallDynamics
from models.domain.types import NOBODY, TEAMS, Flags, Floats, Ints, Times

AFTER_SCORE = 1.0  # s until a grounded or caught ball is dead
LAST_WORD = 3.0  # s for which an event holds, if play then stops unannounced


@dataclass(frozen=True)
class BallTrack:
    """A track holds the ball and who has it. Every array has a row for each frame."""

    ball: Floats  # NaN in a period that has nothing to go on
    holder: Ints  # an index of players, or NOBODY
    possession: Ints  # an index of TEAMS, or NOBODY
    uncertainty: Floats  # the error to expect, in metres; 0 where tracked
    in_play: Flags
    reconstructed: Flags

    @classmethod
    def unknown(cls, frames: int) -> "BallTrack":
        return cls(
            np.full((frames, 2), np.nan, np.float32),
            np.full(frames, NOBODY, np.int16),
            np.full(frames, NOBODY, np.int8),
            np.full(frames, np.nan, np.float32),
            np.zeros(frames, np.bool_),
            np.zeros(frames, np.bool_),
        )

    @classmethod
    def estimated(
        cls, ball: Floats, holder: Ints, possession: Ints, uncertainty: NDArray[np.floating]
    ) -> "BallTrack":
        """Make a method's track, which counts as in play until `models.ball.in_play` has spoken."""
        return cls(
            ball, holder, possession, uncertainty.astype(np.float32), known(ball), known(ball)
        )

    @classmethod
    def tracked(cls, frames: Frames) -> "BallTrack":
        """Return a copy of the frames' tracked ball, with its gaps."""
        seen = known(frames.tracked_ball)
        return cls(
            frames.tracked_ball.copy(),
            frames.tracked_holder.copy(),
            frames.tracked_possession.copy(),
            uncertainty=np.where(seen, 0, np.nan).astype(np.float32),
            in_play=frames.in_play.copy(),
            reconstructed=np.zeros_like(seen),
        )

    def placed_in(self, frames: Frames) -> Frames:
        """Return the frames with this ball. They keep their own holder and possession."""
        return replace(
            frames,
            ball=self.ball,
            ball_reconstructed=self.reconstructed,
            ball_uncertainty=self.uncertainty,
        )

    def put(self, rows: slice | Flags, other: "BallTrack") -> None:
        for name, array in vars(other).items():
            getattr(self, name)[rows] = array

    def __getitem__(self, rows: slice | Flags) -> "BallTrack":
        return BallTrack(**{name: array[rows] for name, array in vars(self).items()})


@dataclass(frozen=True)
class Touches:
    """The events that place the ball, in order. Every array has a row for each."""

    time: Times
    kind: NDArray[np.str_]  # an EventClass
    actor: Ints  # NOBODY if not tracked
    team: Ints  # the team in possession
    point: Floats  # the event's own coordinates, or NaN
    end_point: Floats
    receiver: Ints
    end_time: Times
    stop: Times  # when play stopped before the next touch; NaN if no event says so
    exact: Flags  # time and point are those of a tracked ball
    doubt: Times  # s by which the time may be wrong

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Touches":
        return Touches(**{name: getattr(self, name)[rows] for name in self.__dataclass_fields__})

    @cached_property
    def gives(self) -> Flags:
        return np.isin(self.kind, GIVES)

    @cached_property
    def handles(self) -> Flags:
        return np.isin(self.kind, GIVES + KEEPS)

    @cached_property
    def possession(self) -> Ints:
        """For each touch, this is the team that was last named."""
        return self.team[latest(self.team != NOBODY)]

    def dead_from(self, quiet: float) -> Times:
        """Finds when play stops after each touch and before the next, or infinity if it goes on."""
        wait = np.diff(self.time, append=np.inf)
        restart = self.kind == "restart"
        # Some providers log a set piece, and then the pass that it is.
        stops = following(restart, False) & ~(restart & (wait < LAST_WORD)) | (wait > quiet)
        assumed = np.where(stops, self.time + np.minimum(wait / 2, LAST_WORD), np.inf)
        return np.where(np.isnan(self.stop), assumed, self.stop)

    @classmethod
    def plain(cls, time: Times, actor: Ints, team: Ints, point: Floats, exact: bool) -> "Touches":
        """Makes touches at which a player has the ball or, with no actor, it is in the air."""
        never = np.full(len(time), np.nan)
        kind = np.where(actor == NOBODY, "give", "keep")
        nowhere, nobody = np.full_like(point, np.nan), np.full_like(actor, NOBODY)
        sure = np.full(len(time), exact), np.zeros(len(time))
        return cls(time, kind, actor, team, point, nowhere, nobody, never, never, *sure)

    def merged(self, other: "Touches") -> "Touches":
        both = Touches(
            **{
                name: np.concatenate([getattr(self, name), getattr(other, name)])
                for name in self.__dataclass_fields__
            }
        )
        return both[np.argsort(both.time, kind="stable")]


def _points(events: pl.DataFrame, edge: str) -> Floats:
    """Returns each event's start or end point, which is NaN unless both coordinates are given."""
    points = events.select(f"{edge}_x", f"{edge}_y").to_numpy()
    return np.where(np.isnan(points).any(1, keepdims=True), np.nan, points)


def find_touches(events: pl.DataFrame, players: list[Player]) -> Touches:
    """Finds the touches in one period's ordered events. A stop marks the touch before it."""
    kind, time = pl.col("class"), pl.col("start_time")
    tracked = {who: player_indices(events[who], players).astype(np.int16) for who in ("from", "to")}
    stop_follows = pl.when(kind.shift(-1) == "stop").then(time.shift(-1))
    # Play is dead before a scrum or a lineout, so only a stop that comes first counts.
    events = (
        events.with_columns(event_class, **tracked)
        .filter(
            kind.is_in([*GIVES, *KEEPS, "stop"])
            | ((kind == "near") & ((pl.col("from") != NOBODY) | pl.col("start_x").is_not_null()))
        )
        .with_columns(
            stop=pl.when(kind == "score").then(time + AFTER_SCORE).otherwise(stop_follows)
        )
        .filter(kind != "stop")
        .with_columns(
            pl.when(kind != "near").then((pl.col("team") == TEAMS[1]).cast(pl.Int8)).alias("side")
        )
    )
    actor, team = events["from"].to_numpy(), events["side"].fill_null(NOBODY).to_numpy()
    own = np.append(team_indices(players), np.int8(NOBODY))[actor]
    handling = (events["class"] != "near").to_numpy()
    return Touches(
        time=events["start_time"].to_numpy(),
        kind=events["class"].to_numpy().astype(np.str_),
        actor=actor,
        team=np.where(handling & (own != NOBODY), own, team),
        point=_points(events, "start"),
        end_point=_points(events, "end"),
        receiver=events["to"].to_numpy(),
        end_time=events["end_time"].to_numpy(),
        stop=events["stop"].to_numpy(),
        exact=np.zeros(len(events), np.bool_),
        doubt=np.zeros(len(events)),
    )


def following(array: NDArray[Any], last: float) -> NDArray[Any]:
    return np.concatenate([array[1:], np.full_like(array[:1], last)])


def length(vectors: Any) -> Any:
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def known(points: Floats) -> Flags:
    return ~np.isnan(points[..., 0])


def fill_nan(values: NDArray[Any], fallback: Any) -> NDArray[Any]:
    return np.where(np.isnan(values), fallback, values)


@dataclass(frozen=True)
class PeriodTracks:
    time: Times
    positions: Floats
    teams: Ints
    pitch: Pitch
    dynamics: BallDynamics

    def frame(self, time: Times) -> Ints:
        return nearest(self.time, time)

    def place(self, frames: Ints, players: Ints) -> Floats:
        """Returns where each player is in each frame, or NaN for NOBODY."""
        count = self.positions.shape[1]
        if not count:
            return np.full((*np.broadcast(frames, players).shape, 2), np.nan, np.float32)
        found = self.positions.reshape(-1, 2).take(frames * count + np.maximum(players, 0), 0)
        found[np.broadcast_to(players == NOBODY, found.shape[:-1])] = np.nan
        return np.asarray(found)

    @cached_property
    def interval(self) -> float:
        """The interval comes from the first frames, so that no later one changes the past."""
        return max(float(np.median(np.diff(self.time[:10]))), 0.002) if len(self.time) > 1 else 1

    def velocity(self, frames: Ints, players: Ints, before: float, after: float) -> Floats:
        """Averages over the seconds before and after each frame, and is 0 for an unseen player."""
        first = np.maximum(frames - round(before / self.interval), 0)
        last = np.minimum(frames + round(after / self.interval), len(self.time) - 1)
        seconds = np.maximum(self.time[last] - self.time[first], 1e-3).astype(np.float32)
        moved = self.place(last, players) - self.place(first, players)
        return fill_nan(moved / seconds[..., None], 0)

    def carried(self, frames: Ints, players: Ints) -> Floats:
        """Returns where the ball is if that player has it."""
        ahead = self.dynamics.lead * self.velocity(frames, players, 0.3, 0.3)
        return self.place(frames, players) + ahead


def interpolated(time: Times, known_time: Times, points: Floats) -> Floats:
    axes = [np.interp(time, known_time, points[:, axis]) for axis in range(2)]
    return np.stack(axes, 1).astype(np.float32)
