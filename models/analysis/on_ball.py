"""The frames in which a player has the ball, grouped into attacks and valued by threat.

A ball in flight is left out: an overhit pass to the keeper is near the goal, and no danger.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from models.calibration.attempts import release_rows
from models.domain.actions import action_is, is_pass, is_restart, outcome_is, set_piece_is
from models.domain.match import Frames, Match, player_indices, team_indices
from models.domain.params import Params
from models.domain.pitch import Grid, GridSize, cell_centres
from models.domain.sport import Sport
from models.domain.types import NOBODY, TEAMS, Flags, Floats, Ints, Mapper, Times
from models.space.map_models import MAP_MODELS

RATE = 5  # frames a second
HORIZON = 10.0  # s within which threat foretells a shot
LONGEST_FLIGHT = 4.0  # s for which a frame stands in for the flight that follows it
BRIEF_LOSS = 2.0  # s for which the opponents may have the ball without ending an attack
LONGEST_SILENCE = 15.0  # s without the ball that do end one
BATCH = 1024  # frames

is_attempt = action_is("shot", "goal")


def _attempts_and_passes(match: Match) -> pl.DataFrame:
    return match.events.filter((is_pass | is_attempt) & ~outcome_is("void"))


def shoot_outs(match: Match) -> list[int]:
    """Give the periods that have only penalties."""
    only_penalties = set_piece_is("penalty").all().over("period") & (pl.len().over("period") > 2)
    return _attempts_and_passes(match).filter(only_penalties)["period"].unique().to_list()


def acts(match: Match, sport: Sport) -> pl.DataFrame:
    """Give the passes, shots and scores, with their `side`, `actor` and `frame` as numbers.

    The frame is the one in which the ball left the player, or null. A shoot-out is left out.
    """
    events = _attempts_and_passes(match).filter(~pl.col("period").is_in(shoot_outs(match)))
    events = events.drop_nulls("team").with_columns(side=(pl.col("team") == TEAMS[1]).cast(pl.Int8))
    actor = player_indices(events["from"], match.info.players)
    of_the_side = (
        np.append(team_indices(match.info.players), NOBODY)[actor] == events["side"].to_numpy()
    )
    events = events.with_columns(actor=np.where(of_the_side, actor, NOBODY))
    placed = events.drop_nulls("start_frame")
    rows = release_rows(match, placed, placed["actor"].to_numpy(), sport)
    frames = placed.select("id", frame=pl.Series(rows, dtype=pl.Int64))
    return events.join(frames, "id", "left", maintain_order="left")


def held_by(frames: Frames, side: Ints, actor: Ints) -> Frames:
    """Give each frame's ball to that side and, where there is one, that player."""
    keeps_holder = (actor == NOBODY) & (frames.possession == side)
    holder = np.where(keeps_holder, frames.holder, actor).astype(np.int16)
    return replace(frames, possession=side.astype(np.int8), holder=holder)


def batches(count: int) -> list[slice]:
    return [slice(start, start + BATCH) for start in range(0, count, BATCH)]


@dataclass(frozen=True)
class OnBall:
    """Every array has a row for each sampled frame, in order of time."""

    rows: Ints  # of the match's frames
    frames: Frames
    stretch: Ints  # This counts the stoppages before the frame.
    attack: Ints  # Attacks are numbered in order of their start.
    seconds: Times  # of play for which the frame stands
    threat: Floats
    share: Floats  # frames × players; each team's shares add up to the threat

    @property
    def worth(self) -> Times:
        """This is each frame's weight in a sum of threat that counts in shots."""
        return self.seconds / HORIZON


def _stretches(match: Match, acted: pl.DataFrame) -> Ints:
    """Number the frames by the stoppages before them. A dead frame goes with the next restart."""
    frames = match.frames
    begins = np.diff(frames.period, prepend=0) != 0
    begins[1:] |= frames.in_play[:-1] & ~frames.in_play[1:]
    if match.info.snapshots:
        begins[acted.filter(is_restart)["frame"].to_numpy()] = True
    after_scores = acted.filter(action_is("goal"))["frame"].to_numpy() + 1
    begins[after_scores[after_scores < len(begins)]] = True
    return np.cumsum(begins)


def _attacks(time: Times, side: Ints, stretch: Ints, seconds: Times) -> Ints:
    first = np.zeros(len(time), np.intp)
    for team in range(len(TEAMS)):
        own = np.flatnonzero(side == team)
        theirs = np.cumsum(np.where(side == team, 0, seconds))[own]
        begins = np.diff(stretch[own], prepend=-1) != 0
        begins[1:] |= (np.diff(theirs) > BRIEF_LOSS) | (np.diff(time[own]) > LONGEST_SILENCE)
        first[own] = own[begins][np.cumsum(begins) - 1]
    return np.asarray(np.unique(first, return_inverse=True)[1])


def _sample(match: Match) -> Flags:
    frames = match.frames
    held = frames.live(match.info.players) & (frames.holder != NOBODY)
    held &= ~np.isin(frames.period, shoot_outs(match))
    if not match.info.snapshots:
        rows = np.flatnonzero(held)
        tick = np.floor(frames.time[rows] * RATE + 1e-6)
        held[rows[1:][(np.diff(tick) == 0) & (np.diff(frames.holder[rows]) == 0)]] = False
    return np.asarray(held)


def find_on_ball(
    match: Match, acted: pl.DataFrame, sport: Sport, params: Params, each: Mapper = map
) -> OnBall | None:
    """Sample live play five times a second and at each of `acts`. None means there is no frame."""
    players = match.info.players
    acted = acted.drop_nulls("frame")
    at = acted["frame"].to_numpy()
    wanted = _sample(match)
    side, actor = match.frames.possession.copy(), np.full(len(wanted), NOBODY)
    wanted[at], side[at], actor[at] = True, acted["side"].to_numpy(), acted["actor"].to_numpy()
    rows = np.flatnonzero(wanted)
    frames = held_by(match.frames[rows], side[rows], actor[rows])
    playable = frames.playable(players)
    if sport.goal.is_line:
        # Over the line the attack has already scored, so its danger lay before that.
        advance = frames.ball[:, 0] * frames.home_direction * (1 - 2 * frames.possession)
        playable &= advance < sport.pitch.length / 2 - sport.goal.inset
    rows, frames = rows[playable], frames[playable]
    if not len(rows):
        return None

    # Shares are sums over the pitch, for which a coarse grid is enough.
    size = GridSize(nx=sport.grid.nx // 2, ny=sport.grid.ny // 2)
    points = cell_centres(Grid.over(sport.pitch, size))

    def value(batch: slice) -> tuple[Floats, Floats]:
        maps = MAP_MODELS["threat"](frames[batch].scenes(players), points, sport, params)
        return maps.team_value, np.nan_to_num(maps.share)

    valued: Iterator[Any] = each(value, batches(len(rows)))
    threat, share = (np.concatenate(parts) for parts in zip(*valued, strict=True))
    stretch = _stretches(match, acted)[rows]
    goes_on = np.append(np.diff(stretch) == 0, False)
    seconds = np.where(
        goes_on, np.minimum(np.diff(frames.time, append=0), LONGEST_FLIGHT), 1 / RATE
    )
    attack = _attacks(frames.time, frames.possession, stretch, seconds)
    return OnBall(rows, frames, stretch, attack, seconds, threat, share)
