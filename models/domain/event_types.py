"""What an event's type and subtype mean, whatever the provider's spelling.

The expressions here read a table from `classed`. An event's class decides, and where it has none,
or the class is too coarse to say, the words in its type do.
"""

from collections.abc import Mapping

import polars as pl

from models.domain.coding_options import EventClass
from models.domain.event_classes import GIVES, KEEPS, class_table, classify
from models.domain.sport import Sport


def classed(
    events: pl.DataFrame, sport: Sport, overrides: Mapping[str, EventClass]
) -> pl.DataFrame:
    """With `class`, and with `chosen`: the class, if it is the user's and not the sport's."""
    usual = classify(events, class_table(sport, {}))
    given = classify(events, class_table(sport, overrides)) if overrides else usual
    return events.with_columns(given, chosen=pl.when(given.ne_missing(usual)).then(given))


def has(column: str, *words: str) -> pl.Expr:
    """Whether the column has any of these words, each of which may be a pattern."""
    text = pl.col(column).fill_null("").str.to_lowercase().str.replace_all(r"[\W_]+", " ")
    return text.str.contains(rf"\b(?:{'|'.join(words)})\b")


def either_has(*words: str) -> pl.Expr:
    return has("type", *words) | has("subtype", *words)


_RESTARTS = ("throw ?in", "corner", "goal ?kick")
_PASSES = (
    *_RESTARTS,
    *("pass", "cross", "throw", "free ?kick", "offload", "hand ?off", "inbound", "assist"),
    *("throwaway", "huck", "dump", "swing"),
)
_GIVES_AWAY = ("shot", "clearance", "ball lost", "ball out", "turnover", "throwaway", "pull")
_RELEASES = (*_PASSES, "shot", "clearance", "pull", "kick", "set piece", "kick ?off")
_RECEPTIONS = (
    *("reception", "receive", "receipt", "catch", "recovery", "interception", "steal", "rebound"),
    *("carry", "pick ?up", "claim"),
)
_ON_BALL = (
    *_RELEASES,
    *_GIVES_AWAY,
    *_RECEPTIONS,
    *("dribble", "take ?on", "run", "drive", "possession", "touch", "goal", "try"),
    *("penalty", "line ?out"),
)
_WHISTLES = ("foul", "fault", "card")
_DUELS = (*_WHISTLES, "tackle", "tackling", "challenge", "duel", "block", "pressure", "save")
_FAILED = ("fail", "failed", "failure", "incomplete", "unsuccessful", "lost", "out")

_class, _chosen = pl.col("class"), pl.col("chosen")
_duel, _reception = has("type", *_DUELS), has("type", *_RECEPTIONS)
_handles = has("type", *_ON_BALL)

is_known = _class.is_not_null() | _handles | _duel
sends = pl.coalesce(_class.is_in(GIVES), has("type", *_RELEASES) & ~_duel & ~_reception)
_has_ball = pl.coalesce(_class.is_in(GIVES + KEEPS), _handles & ~_duel)
receives = _has_ball & _reception
touches = _has_ball | pl.coalesce(_class == "near", _duel & ~has("type", *_WHISTLES))
# A duel, foul or card is credited to either side, so it does not tell who has the ball.
is_on_ball = _has_ball & (~_duel | _chosen.is_not_null())

is_shot = pl.coalesce(
    _class == "shot", has("type", "shot") & ~has("type", "faced", "clock", "saved?", "against")
) & (_chosen.is_not_null() | ~has("type", "^goal$"))
is_score = pl.coalesce(
    _chosen == "score", has("type", "^(?:goal|try|score|callahan|touch ?down)$")
) & ~has("subtype", "own", "fail", "failed")
is_own_goal = either_has("own ?goal")
_goes_in = has("type", "made") | has("subtype", "goal", "success", "successful", "made", "scored")
_goes_in &= ~has("subtype", "no goal", "goal ?kick", "on goal", "off goal")
is_goal = is_score | (is_shot & _goes_in & ~is_own_goal)

_cut_out = has("type", "ball lost") & has("subtype", "interception")
is_pass = pl.coalesce(
    _chosen.is_in(["give", "restart"]), (has("type", *_PASSES) | _cut_out) & ~is_shot
) & ~either_has("free throw", "unknown", "injury")

gives_ball_away = has("type", *_GIVES_AWAY) | has("subtype", *_FAILED) | _class.eq_missing("shot")
# A shot's subtype may name the corner of the goal or how the move began, so it does not count.
lifts_offside = has("type", *_RESTARTS) | (has("subtype", *_RESTARTS) & ~is_shot)
is_restart = lifts_offside | _class.eq_missing("restart")
