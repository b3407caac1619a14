"""The part that each event plays in synchronisation and possession."""

from collections.abc import Mapping

import polars as pl

from models.domain import event_types
from models.domain.coding_options import EventClass
from models.preparation.touches import GAINS, GIVES, TOUCHES
from models.sports import SPORTS, SportName


def event_roles(
    events: pl.DataFrame, sport: SportName, overrides: Mapping[str, EventClass]
) -> pl.DataFrame:
    """A row for each event."""
    roles = event_types.classed(
        events.select("type", "subtype").unique(), SPORTS[sport], overrides
    ).select(
        "type",
        "subtype",
        "class",
        role=pl.when(event_types.sends)
        .then(GIVES)
        .when(event_types.receives)
        .then(GAINS)
        .when(event_types.touches)
        .then(TOUCHES),
        known=event_types.is_known,
        on_ball=event_types.is_on_ball,
        gives_away=event_types.gives_ball_away,
        restart=event_types.lifts_offside,
        resumes=event_types.is_restart,
    )
    keys = ["type", "subtype"]
    return events.select(keys).join(roles, keys, "left", nulls_equal=True, maintain_order="left")
