"""What each type of event says about the ball, by sport. A type not listed is never guessed."""

import re
import unicodedata
from collections.abc import Mapping

import polars as pl

from models.domain.coding_options import EventClass
from models.domain.sport import Sport

GIVES = ("give", "shot", "restart")
KEEPS = ("keep", "score")

_Table = dict[EventClass, str]

_EVERY_SPORT: _Table = {
    "give": "pass, assist, give",
    "keep": "carry, reception, receive, receipt, catch, recovery, interception, possession, "
    "pick up, hold, keep",
    "none": "substitution, sub, player on, player off, formation change, lineup, generic",
    "stop": "stoppage, whistle, ball out, out, out of bounds, injury, timeout, card, yellow card, "
    "red card, half time, full time, period end, end of period",
}


def type_key(name: str) -> str:
    """`Kick-Off`, `kick_off` and `kickoff` are one type."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def class_table(sport: Sport, overrides: Mapping[str, EventClass]) -> dict[str, EventClass]:
    """By `type_key`."""
    table = {
        type_key(name): kind
        for part in (_EVERY_SPORT, sport.vocabulary)
        for kind, names in part.items()
        for name in names.split(", ")
    }
    return table | {type_key(name): kind for name, kind in overrides.items()}


def classify(events: pl.DataFrame, table: Mapping[str, EventClass]) -> pl.Series:
    """Each event's class, or null. A pass whose subtype is a restart is one."""

    def looked_up(column: str) -> pl.Series:
        names = events[column].drop_nulls().unique()
        found = {name: table.get(type_key(name)) for name in names}
        if column == "subtype":  # providers join several with a hyphen
            found = {name: found[name] or table.get(type_key(name.split("-")[0])) for name in names}
        return events[column].replace_strict(found, default=None, return_dtype=pl.String)

    kinds = looked_up("type")
    restart = ((kinds == "give") & (looked_up("subtype") == "restart")).fill_null(False)
    return kinds.cast(pl.String).set(restart, "restart").alias("class")


def unknown_types(events: pl.DataFrame, table: Mapping[str, EventClass]) -> dict[str, int]:
    """How often each type without a class occurs, the commonest first."""
    unknown = events.filter(classify(events, table).is_null())
    counts = unknown.group_by("type", maintain_order=True).len()
    return dict(counts.sort("len", descending=True, maintain_order=True).rows())
