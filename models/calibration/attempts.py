"""A match's shots and passes, each with the scene in which it was tried and whether it came off."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from models.domain import actions
from models.domain.actions import action_is, outcome_is, set_piece_is
from models.domain.arrays import latest
from models.domain.match import Match
from models.domain.scenes import Scenes
from models.domain.score_models import SHOT_TRAITS
from models.domain.sport import Sport
from models.domain.types import NOBODY, TEAMS, Flags, Floats, Ints
from models.sports import SPORTS

LOGGED_LATE = 5.0  # s by which an event may follow its player's last touch
SET_PIECE_LASTS = 5.0  # s
THREAT_HORIZON = 10.0  # s
SHORTEST_PASS = 0.5  # m

_delivered = pl.when(actions.is_pass & set_piece_is("corner", "free_kick")).then("start_time")
_since_delivery = pl.col("start_time") - _delivered.shift().forward_fill()
_TRAITS = {
    "header": pl.col("body_part").eq_missing("head"),
    "set_piece": (_since_delivery <= SET_PIECE_LASTS).fill_null(False).over("period", "team"),
}


@dataclass(frozen=True)
class Attempts:
    """Attempts in order of time. In each scene the actor has the ball, and that team attacks."""

    scenes: Scenes
    team: Ints
    success: Flags
    target: Floats  # where a pass ended; the ball's own place for a shot
    traits: Flags  # attempts × SHOT_TRAITS

    def __len__(self) -> int:
        return len(self.success)

    def __getitem__(self, rows: Ints | Flags) -> "Attempts":
        return Attempts(**{name: column[rows] for name, column in vars(self).items()})


def pooled(parts: list[Attempts]) -> Attempts:
    """The attempts of many matches as one batch, in which players have no identity."""
    width = max(int(part.scenes.present.sum(1).max(initial=2)) for part in parts)

    def column(name: str, fill: float) -> np.ndarray:
        pieces = []
        for part in parts:
            whole = getattr(part.scenes, name)
            order = np.argsort(~part.scenes.present, axis=1, kind="stable")[:, :width]
            piece = np.full((len(whole), width, *whole.shape[2:]), fill, whole.dtype)
            piece[:, : order.shape[1]] = whole[np.arange(len(whole))[:, None], order]
            pieces.append(piece)
        return np.concatenate(pieces)

    by_player = {"positions": np.nan, "velocities": 0, "attacking": 0, "keeper": 0, "holder": 0}
    scenes = Scenes(
        player_ids=[str(number) for number in range(width)],
        **{name: column(name, fill) for name, fill in by_player.items()},
        **{
            name: np.concatenate([getattr(part.scenes, name) for part in parts])
            for name in ("ball", "direction", "restart")
        },
    )
    rest = ("team", "success", "target", "traits")
    return Attempts(scenes, *(np.concatenate([getattr(p, name) for p in parts]) for name in rest))


def _releases(match: Match, rows: Ints, actors: Ints, reach: float) -> Ints:
    """Each event's frame or, if the ball has left its player by then, their last touch."""
    frames = match.frames
    rows = rows.copy()
    gap = np.linalg.norm(frames.positions[rows, actors] - frames.ball[rows], axis=1)
    most = int(LOGGED_LATE * (match.info.frame_rate or 0))
    for at in np.flatnonzero((gap > 2 * reach) & (actors != NOBODY)):
        before = np.arange(max(0, rows[at] - most), rows[at])
        gaps = np.linalg.norm(frames.positions[before, actors[at]] - frames.ball[before], axis=1)
        near = (gaps <= reach) & (frames.position_error[before, actors[at]] == 0)
        near &= frames.period[before] == frames.period[rows[at]]
        rows[at] = before[near][-1] if near.any() else rows[at]
    return rows


def _while_live(match: Match, rows: Ints) -> Ints:
    """An event that is logged just after play stopped, as goals are, goes back to live play."""
    frames = match.frames
    live = latest(frames.in_play)[rows]
    late = frames.time[rows] - frames.time[live] <= LOGGED_LATE
    return np.where(late & (frames.period[live] == frames.period[rows]), live, rows)


def _before_jumps(match: Match, rows: Ints, ends: Ints, sport: Sport) -> Ints:
    """A ball that jumps to its receiver, as in UFATrack, was thrown a flight's time earlier."""
    frames = match.frames
    rows = rows.copy()
    distance = np.linalg.norm(frames.ball[ends] - frames.ball[rows], axis=1)
    flight = SPORTS[match.info.sport].ball.flight_time(distance) * (match.info.frame_rate or 0)
    for at in np.flatnonzero((ends == rows + 1) & (distance > 2 * sport.reach)):
        span = slice(max(0, ends[at] - round(flight[at])), ends[at])
        held = frames.holder[span] == frames.holder[rows[at]]
        rows[at] -= np.count_nonzero((held & (frames.period[span] == frames.period[rows[at]]))[:-1])
    return rows


def release_rows(match: Match, events: pl.DataFrame, actors: Ints, sport: Sport) -> Ints:
    """The frame in which the ball left each event's actor. Every event must have a frame."""
    rows, ends = events["start_frame"].to_numpy(), events["end_frame"].fill_null(-1).to_numpy()
    restart = events.select(actions.is_restart).to_series().to_numpy()
    rows = np.where(restart, rows, _while_live(match, rows))
    if not match.info.players:
        return rows
    return _releases(match, _before_jumps(match, rows, ends, sport), actors, sport.reach)


def _attempts(match: Match, events: pl.DataFrame, sport: Sport, targeted: bool) -> Attempts:
    """`events` have a `success` column. Those with no scene, or no target, are left out."""
    players = match.info.players
    events = events.drop_nulls(["team", "start_frame", "success"])
    team = (events["team"] == TEAMS[1]).to_numpy().astype(np.int8)
    columns = {f"{player.team} {player.id}": at for at, player in enumerate(players)}
    who = events["team"] + " " + events["from"]
    actors = who.replace_strict(columns, default=NOBODY, return_dtype=pl.Int16).to_numpy()
    rows = release_rows(match, events, actors, sport)
    ends = events["end_frame"].fill_null(-1).to_numpy()
    restart = events.select(actions.is_restart).to_series().to_numpy()
    frames = match.frames[rows].seen_only()
    holder = np.where((actors == NOBODY) & (frames.possession == team), frames.holder, actors)
    frames = replace(frames, possession=team, holder=holder)

    target = frames.ball
    # A restart's scene is the last one before the ball is live.
    usable = frames.playable(players) & (frames.in_play | restart)
    if targeted:
        target = events["end_x", "end_y"].to_numpy(order="c").astype(np.float32)
        # The tracked ball at the reception is more exact than a place coded by hand.
        tracked = np.where((ends > rows)[:, None], match.frames.ball[ends], np.float32(np.nan))
        first, second = (tracked, target) if match.info.ball == "tracked" else (target, tracked)
        target = np.where(np.isnan(first), second, first)
        usable &= np.linalg.norm(target - frames.ball, axis=1) >= SHORTEST_PASS
    traits = events["traits"].struct.unnest().select(SHOT_TRAITS).to_numpy()
    success = events["success"].to_numpy()
    return Attempts(frames.scenes(players), team, success, target, traits)[usable]


def shots_taken(match: Match) -> pl.DataFrame:
    """The shots and scores, but not penalties or free throws, with `success` and their traits."""
    taken = action_is("shot", "goal") & ~set_piece_is("penalty", "free_throw")
    return _with_traits(match.events.with_columns(success=actions.is_goal), taken)


def _with_traits(events: pl.DataFrame, wanted: pl.Expr) -> pl.DataFrame:
    """The wanted events, with a flag for each of SHOT_TRAITS in `traits`."""
    traits = pl.struct(trait.alias(name) for name, trait in _TRAITS.items())
    return events.with_columns(traits=traits, wanted=wanted).filter("wanted")


def _touches(events: pl.DataFrame) -> pl.DataFrame:
    """The on-ball events, each a success if its team scores before the other has the ball."""
    events = events.with_columns(scores=action_is("goal"))
    events = _with_traits(events, actions.is_on_ball).drop_nulls("team")
    scores = pl.col("scores")
    spell = pl.struct("team", "period", after=scores.shift(fill_value=False).cum_sum()).rle_id()
    return events.with_columns(spell=spell).with_columns(success=scores.any().over("spell"))


def shots(match: Match, sport: Sport) -> Attempts:
    """What a score model is fitted to. Where a score is not shot, that is every touch."""
    events = _touches(match.events) if sport.goal.is_line else shots_taken(match)
    return _attempts(match, events, sport, targeted=False)


def passes(match: Match, sport: Sport) -> Attempts:
    """A pass whose event gives no outcome or receiver came off if its team acts next."""
    events = match.events.filter(actions.is_on_ball).drop_nulls("team")
    sides = {player.id: player.team for player in match.info.players}
    receiver = pl.col("to").replace_strict(sides, default=None, return_dtype=pl.String)
    kept = pl.coalesce(receiver, pl.col("team").shift(-1).over("period")) == pl.col("team")
    success = pl.when(actions.failed).then(False).when(outcome_is("success")).then(True)
    events = events.with_columns(success=success.otherwise(kept))
    return _attempts(
        match, _with_traits(events, actions.is_pass & ~outcome_is("void")), sport, True
    )


def touches(match: Match, sport: Sport) -> Attempts:
    """What threat is fitted to: the on-ball events, each a success if its team shoots within
    THREAT_HORIZON or, where a score is not shot, scores. Penalties and free throws are left out."""
    events = match.events.filter(~set_piece_is("penalty", "free_throw")).drop_nulls("team")
    attempt = action_is("goal") if sport.goal.is_line else action_is("shot", "goal")
    following = pl.when(attempt).then("start_time").backward_fill().over("period", "team")
    soon = (following - pl.col("start_time") <= THREAT_HORIZON).fill_null(False)
    events = _with_traits(events.with_columns(success=soon), actions.is_on_ball)
    return _attempts(match, events, sport, targeted=False)
