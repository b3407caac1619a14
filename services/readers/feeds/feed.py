"""What every reader of an event feed gives, and the steps that they share."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from models.domain.lineups import named_the_other_way
from models.domain.match import EVENT_SCHEMA
from models.domain.types import Flags
from services.readers.parsing.source import Source
from services.readers.tables.metadata import Metadata

PLACES = ["start_x", "start_y", "end_x", "end_y"]
FEED_SCHEMA = pl.Schema({**EVENT_SCHEMA, "body_part": pl.String()})
# Every reader but StatsBomb's, whose type says it, gives an own goal this subtype.
OWN_GOAL = "own goal"
is_own_goal = pl.col("subtype").str.ends_with(OWN_GOAL).fill_null(False)


@dataclass(frozen=True)
class Feed:
    events: pl.DataFrame  # in metres, the home team attacking +x
    metadata: Metadata


def turned(events: pl.DataFrame, flags: Flags | pl.Expr) -> pl.DataFrame:
    """Turn the flagged events about the centre spot."""
    which = pl.Series(flags) if isinstance(flags, np.ndarray) else flags
    return events.with_columns(
        pl.when(which).then(-pl.col(name)).otherwise(name).alias(name) for name in PLACES
    )


def _towards_goal(x: str = "start_x") -> pl.Expr:
    """This is 1 in the half that the event's team attacks, if the home team attacks +x."""
    return pl.col(x).fill_nan(0).sign() * (2 * (pl.col("team") == "home") - 1)


def home_attacks_left(otherwise: pl.Expr) -> pl.Expr:
    """Flag the periods whose shots say so. `otherwise` decides for a period with none."""
    votes = _towards_goal().filter((pl.col("type") == "shot") & ~is_own_goal).sum().over("period")
    return pl.when(votes != 0).then(votes < 0).otherwise(otherwise)


def own_goals_at_own_end(events: pl.DataFrame) -> pl.DataFrame:
    """Some feeds give an own goal as the team that gains by it would see it."""
    return events.with_columns(
        pl.when(is_own_goal & (_towards_goal(f"{edge}_x") > 0)).then(-pl.col(name)).otherwise(name)
        for edge in ("start", "end")
        for name in (f"{edge}_x", f"{edge}_y")
    )


def note_left_out(reasons: dict[str, int], source: Source) -> None:
    """Count the events that were sent and have no row, by why."""
    detail = "; ".join(f"{reason}: {count}" for reason, count in reasons.items() if count)
    source.quality.note("events_left_out", "dropped", sum(reasons.values()), detail)


def second_is_home(names: list[str | None], source: Source) -> bool:
    """Decide for a feed that names no home team. `names` are in the order of its events."""
    given = source.options.team_names
    detail = f"{str(names[0])[:60]!r}, whose event is first; options.team_names sets it"
    source.quality.note("home_team", "inferred", not given, detail)
    return named_the_other_way(names, given)
