"""Decides what each event means from its text. Nothing else interprets a type or a subtype."""

import re
import unicodedata
from collections.abc import Mapping
from typing import TypeVar

import polars as pl

from models.domain.actions import (
    CLASS_MEANINGS,
    CLASS_OF,
    GIVES,
    Action,
    BodyPart,
    Meaning,
    Outcome,
    SetPiece,
    Vocabulary,
    action_is,
    outcome_is,
    sends,
)
from models.domain.coding_options import EventClass

T = TypeVar("T")

SAME_MOMENT = 5.0  # s within which two rows may describe one act
LONGEST_TEXT = 200  # characters of a type or subtype that are searched for words

EVERY_SPORT: Vocabulary = {
    Meaning("pass"): "pass, assist, give",
    Meaning("reception"): "reception, receive, receipt, catch",
    Meaning("recovery"): "recovery, pick up",
    Meaning("interception"): "interception",
    Meaning("carry"): "carry",
    Meaning("touch"): "possession, hold, keep",
    Meaning("goal"): "goal, score",
    Meaning("shot", set_piece="free_throw"): "free throw",
    Meaning("ball_out"): "ball out, out, out of bounds",
    Meaning("card"): "card",
    Meaning("card", "yellow_card"): "yellow card",
    Meaning("card", "red_card"): "red card, sending off, ejection",
    Meaning("period_start"): "period start",
    Meaning("period_end"): "half time, full time, period end, end of period",
    Meaning("stoppage"): "stoppage, whistle, injury, timeout",
    Meaning("substitution"): "substitution, sub",
    Meaning("player_on"): "player on",
    Meaning("player_off"): "player off",
    Meaning("other"): "formation change, lineup, generic",
}

# In each of these tables, the first entry that has one of the text's words decides.
_ACTION_WORDS: dict[Action, str] = {
    "unknown": "faced against conceded clock without disallowed referee chase",
    "own_goal": "owngoal",
    "card": "card",
    "foul": "foul fault",
    "pressure": "pressure",
    "duel": "tackle tackling challenge duel",
    "block": "block save",
    "reception": "reception receive received receipt catch",
    "interception": "interception steal",
    "recovery": "recovery rebound pickup claim",
    "carry": "carry",
    "shot": "shot freethrow",
    "cross": "cross",
    "pass": "pass throw throwin corner goalkick freekick offload handoff inbound assist throwaway",
    "clearance": "clearance",
    "turnover": "turnover balllost",
    "restart": "setpiece kickoff",
    "kick": "kick",
    "take_on": "dribble takeon",
    "touch": "touch possession",
}
_KEEPER_WORDS: dict[Action, str] = {
    "keeper_save": "save saved",
    "keeper_punch": "punch",
    "keeper_claim": "claim collected smother",
    "keeper_pick_up": "pickup",
}
_CARD_WORDS: dict[Outcome, str] = {"red_card": "red secondyellow", "yellow_card": "yellow"}
_SHOT_WORDS: dict[Outcome, str] = {
    "success": "goal success successful made scored",
    "blocked": "blocked",
    "saved": "saved",
    "post": "post woodwork",
    "off_target": "offtarget offt wayward wide",
    "fail": "fail failed failure unsuccessful miss missed out",
}
_OUTCOME_WORDS: dict[Outcome, str] = {
    "void": "unknown injury",
    "offside": "offside",
    "out": "out",
    "blocked": "blocked",
    "fail": "fail failed failure incomplete unsuccessful lost intercepted throwaway",
    "success": "complete completed success successful won",
}
_BODY_WORDS: dict[BodyPart, str] = {"head": "head header headed", "foot": "foot"}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def type_key(name: str) -> str:
    """The key under which `Kick-Off`, `kick_off` and `kickoff` are one type."""
    return "".join(_words(name)) or name


def _phrases(text: str) -> list[str]:
    """The keys of every one to three words in a row, the earliest and longest first."""
    words = _words(text[:LONGEST_TEXT])
    return ["".join(words[at : at + size]) for at in range(len(words)) for size in (3, 2, 1)]


def _first(table: Mapping[T, str], phrases: list[str]) -> T | None:
    said = set(phrases)
    return next((name for name, words in table.items() if said.intersection(words.split())), None)


def meanings(vocabulary: Vocabulary, classes: Mapping[str, EventClass]) -> dict[str, Meaning]:
    """Each listed type's meaning, by `type_key`. A user's class overrides one of another class."""
    table = {
        type_key(name): meaning
        for part in (EVERY_SPORT, vocabulary)
        for meaning, names in part.items()
        for name in names.split(", ")
    }
    for name, kind in classes.items():
        usual = table.get(type_key(name), Meaning("unknown"))
        own = CLASS_OF.get(usual.action)
        if kind != ("restart" if own == "give" and usual.set_piece else own):
            table[type_key(name)] = CLASS_MEANINGS[kind]
    return table


def _outcome(action: Action, text: str) -> Outcome | None:
    if action == "card":
        return _first(_CARD_WORDS, _phrases(text))
    if action == "shot":
        # These phrases hold "goal", but they do not say that the shot went in.
        plain = re.sub(r"\b(?:on|off|no|at|field|drop) goal|goal kick", "", " ".join(_words(text)))
        return _first(_SHOT_WORDS, _phrases(plain))
    if CLASS_OF.get(action) in (None, "none", "stop"):
        return None
    # Words are not joined here, or "throw in-complete" would be incomplete.
    return _first(_OUTCOME_WORDS, _words(text))


def _set_piece(action: Action, phrases: list[str], table: Mapping[str, Meaning]) -> SetPiece | None:
    if CLASS_OF.get(action) not in GIVES:
        return None
    pieces = [piece for text in phrases if text in table and (piece := table[text].set_piece)]
    if action == "shot":  # Its subtype may name the corner of the goal, or how the move began.
        pieces = [piece for piece in pieces if piece in ("penalty", "free_kick", "free_throw")]
    return pieces[0] if pieces else "other" if action == "restart" else None


def _meaning(kind: str, subtype: str, table: Mapping[str, Meaning]) -> Meaning:
    """A listed type means what the table says, and any other is judged by its words."""
    listed = table.get(type_key(kind))
    usual = listed or Meaning(_first(_ACTION_WORDS, _phrases(kind)) or "unknown")
    text = subtype if listed else f"{kind} {subtype}"
    said = _phrases(text)
    is_own = "owngoal" in said or (type_key(kind) == "goal" and "own" in said)
    if usual.action == "keeper_touch":
        usual = Meaning(_first(_KEEPER_WORDS, said) or usual.action)
    elif usual.action == "turnover" and "interception" in said:  # This is Metrica's failed pass.
        usual = Meaning("pass", "fail")
    elif usual.action == "goal" and _outcome("goal", text) == "fail":
        usual = Meaning("touch")
    elif is_own and CLASS_OF.get(usual.action) in ("give", "shot", "score"):
        usual = Meaning("own_goal")
    return Meaning(
        usual.action,
        _outcome(usual.action, text) or usual.outcome,
        _first(_BODY_WORDS, said) or usual.body_part,
        usual.set_piece or _set_piece(usual.action, said, table),
    )


def _with_neighbours(events: pl.DataFrame) -> pl.DataFrame:
    """Joins the meanings of two rows where a feed logs one act as both."""
    team, period = pl.col("team"), pl.col("period")
    follows = (pl.col("start_time").diff() <= SAME_MOMENT) & (team == team.shift())
    follows = (follows & period.eq_missing(period.shift())).fill_null(False)
    # Metrica logs a set piece, and then the pass or shot that it is.
    announced = pl.when(follows & sends & action_is("restart").shift())
    # Some feeds log a goal after its shot. The shot is then the goal, so that it counts once.
    is_goal = action_is("goal") | (action_is("shot") & outcome_is("success") & pl.col("named_goal"))
    confirms = (is_goal & follows & action_is("shot").shift()).fill_null(False)
    return events.with_columns(
        action=pl.when(confirms).then(pl.lit("stoppage")).otherwise("action"),
        outcome=pl.when(confirms.shift(-1)).then(pl.lit("success")).when(~confirms).then("outcome"),
        set_piece=pl.coalesce("set_piece", announced.then(pl.col("set_piece").shift())),
    )


def labelled(
    events: pl.DataFrame, vocabulary: Vocabulary, classes: Mapping[str, EventClass]
) -> pl.DataFrame:
    """The events, which are in order of time, each with an `id` and the columns of `Meaning`.

    An event that already has an action keeps its meaning, unless `classes` names its type or its
    subtype. A body part that a reader gives is always kept.
    """
    table, chosen = meanings(vocabulary, classes), set(map(type_key, classes))
    texts = events.select(pl.col("type", "subtype").cast(pl.String).fill_null(""))
    rows = [
        (
            *(kind, subtype, *_meaning(kind, subtype, table)),
            type_key(kind) in chosen or type_key(subtype) in chosen,
            type_key(kind) == "goal",
        )
        for kind, subtype in texts.unique().rows()
    ]
    columns = dict.fromkeys(Meaning._fields, pl.String)
    flags = dict.fromkeys(("chosen", "named_goal"), pl.Boolean)
    schema = pl.Schema({**texts.schema, **pl.Schema(columns), **pl.Schema(flags)})
    found = texts.join(
        pl.DataFrame(rows, schema, orient="row"), texts.columns, "left", maintain_order="left"
    )
    if "id" not in events.columns:
        events = events.with_columns(id=pl.int_range(len(events), dtype=pl.Int32, eager=True))
    events = pl.concat([events, pl.DataFrame(schema=columns)], how="diagonal")
    kept = ~action_is("unknown").fill_null(True) & ~found["chosen"]
    events = events.with_columns(
        pl.when(kept | (pl.col(name).is_not_null() & (name == "body_part")))
        .then(name)
        .otherwise(found[name])
        for name in columns
    )
    return _with_neighbours(events.with_columns(found["named_goal"])).drop("named_goal")
