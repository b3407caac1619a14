"""The part that each event plays in synchronisation and possession."""

from collections.abc import Mapping

import polars as pl

from models import event_types
from models.ball.classes import class_table, classify
from models.coding_options import EventClass
from models.preparation.touches import GAINS, GIVES, TOUCHES
from models.sports import SportName


def event_roles(
    events: pl.DataFrame, sport: SportName, overrides: Mapping[str, EventClass]
) -> pl.DataFrame:
    """A row for each event. The sport's table of classes decides, and else the type's words."""
    kinds = events.select("type", "subtype").unique()
    listed = pl.col("class")
    sends = pl.coalesce(listed.is_in(["give", "shot", "restart"]), event_types.is_release)
    has_ball = sends | pl.coalesce(listed.is_in(["keep", "score"]), event_types.is_on_ball)
    contests = pl.coalesce(listed == "near", event_types.is_duel & ~event_types.is_whistle)
    roles = kinds.with_columns(classify(kinds, class_table(sport, overrides))).select(
        "type",
        "subtype",
        role=pl.when(sends)
        .then(GIVES)
        .when(has_ball & event_types.is_reception)
        .then(GAINS)
        .when(has_ball | contests)
        .then(TOUCHES),
        known=listed.is_not_null() | event_types.is_on_ball | event_types.is_duel,
        on_ball=has_ball & ~event_types.is_duel,
        gives_away=event_types.gives_ball_away,
        restart=event_types.is_restart,
        resumes=event_types.is_restart | listed.eq_missing("restart"),
    )
    keys = ["type", "subtype"]
    return events.select(keys).join(roles, keys, "left", nulls_equal=True, maintain_order="left")
