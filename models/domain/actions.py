"""The closed lists that say what an event means, and the questions that models ask of them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import polars as pl

from models.domain.coding_options import EventClass

Action = Literal[
    "pass", "cross", "kick", "clearance", "deflection", "miscontrol", "turnover", "keeper_punch",
    "shot", "own_goal", "restart", "goal", "mark",
    "reception", "recovery", "interception", "carry", "take_on", "touch", "tackle",
    "keeper_save", "keeper_claim", "keeper_pick_up", "keeper_touch",
    "duel", "block", "dispossessed",
    "foul", "foul_won", "offside", "ball_out", "card", "period_end", "stoppage",
    "substitution", "player_on", "player_off", "period_start", "pressure", "other", "unknown",
]  # fmt: skip
Outcome = Literal[
    "success", "fail", "out", "offside", "blocked", "saved", "post", "off_target", "void",
    "yellow_card", "red_card",
]  # fmt: skip
BodyPart = Literal["foot", "head", "hand", "other"]
SetPiece = Literal[
    "kick_off", "throw_in", "corner", "goal_kick", "free_kick", "penalty", "free_throw",
    "lineout", "scrum", "drop_out", "conversion", "other",
]  # fmt: skip


class Meaning(NamedTuple):
    """What an event is. Each field is also a column of a match's events."""

    action: Action
    outcome: Outcome | None = None
    body_part: BodyPart | None = None
    set_piece: SetPiece | None = None


# A vocabulary gives, for each meaning, the event types that have it, separated by commas.
Vocabulary = Mapping[Meaning, str]

_BY_CLASS: dict[EventClass, tuple[Action, ...]] = {
    "give": (
        *("pass", "cross", "kick", "clearance", "deflection", "miscontrol", "turnover"),
        "keeper_punch",
    ),
    "shot": ("shot", "own_goal"),
    "restart": ("restart",),
    "keep": (
        *("touch", "reception", "recovery", "interception", "carry", "take_on", "tackle"),
        *("keeper_save", "keeper_claim", "keeper_pick_up", "keeper_touch"),
    ),
    "score": ("goal", "mark"),
    "near": ("duel", "block", "dispossessed"),
    "stop": ("stoppage", "foul", "foul_won", "offside", "ball_out", "card", "period_end"),
    "none": ("other", "substitution", "player_on", "player_off", "period_start", "pressure"),
}
CLASS_OF = {action: kind for kind, actions in _BY_CLASS.items() for action in actions}
# The meaning of a type that a user gives only a class.
CLASS_MEANINGS = {kind: Meaning(actions[0]) for kind, actions in _BY_CLASS.items()}
CLASS_MEANINGS["restart"] = Meaning("pass", set_piece="other")
GIVES = ("give", "shot", "restart")
KEEPS = ("keep", "score")


def action_is(*actions: Action) -> pl.Expr:
    return pl.col("action").is_in(actions)


def outcome_is(*outcomes: Outcome) -> pl.Expr:
    return pl.col("outcome").is_in(outcomes).fill_null(False)


def set_piece_is(*kinds: SetPiece) -> pl.Expr:
    return pl.col("set_piece").is_in(kinds).fill_null(False)


is_restart = pl.col("set_piece").is_not_null()
# An event's class says what it does to the ball. It is null where the action is unknown.
event_class = (
    pl.when(is_restart & action_is(*_BY_CLASS["give"]))
    .then(pl.lit("restart"))
    .otherwise(pl.col("action").replace_strict(CLASS_OF, default=None, return_dtype=pl.String))
    .alias("class")
)

is_pass = action_is("pass", "cross")
is_goal = action_is("goal") | (action_is("shot") & outcome_is("success"))
failed = outcome_is("fail", "out", "offside", "blocked", "saved", "post", "off_target")
sends = event_class.is_in(GIVES).fill_null(False)
receives = action_is(
    "reception", "recovery", "interception", "carry", "keeper_claim", "keeper_pick_up"
)
touches = event_class.is_in([*GIVES, *KEEPS, "near"]).fill_null(False)
# After a tackle or a save, either side may have the ball.
is_on_ball = touches & ~action_is(*_BY_CLASS["near"], "tackle", "keeper_save")
is_off_ball = action_is(*_BY_CLASS["none"], *_BY_CLASS["stop"])
gives_ball_away = (
    failed
    | action_is("shot", "own_goal", "clearance", "turnover")
    | (action_is("kick") & set_piece_is("kick_off"))
)
lifts_offside = set_piece_is("throw_in", "corner", "goal_kick")


def unknown_types(events: pl.DataFrame) -> dict[str, int]:
    """How often each type with an unknown action occurs, the commonest first."""
    counts = events.filter(action_is("unknown")).group_by("type", maintain_order=True).len()
    return dict(counts.sort("len", descending=True, maintain_order=True).rows())
