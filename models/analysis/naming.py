"""Players' ids and names as columns of a table."""

import numpy as np
import polars as pl
from pydantic import BaseModel

from models.domain.match import MatchInfo
from models.domain.types import NOBODY, Ints
from models.preparation.identities import player_identities

DIGITS = 4


def ids_of(columns: Ints, match: MatchInfo, unnamed_too: bool = False) -> pl.Series:
    """In freeze frames a stranger's id is only a place in a list, so it is null by default."""
    hidden = match.snapshots and not unnamed_too
    ids = [None if player.anonymous and hidden else player.id for player in match.players]
    return pl.Series([*ids, None], dtype=pl.String).gather(
        np.where(columns == NOBODY, len(ids), columns)
    )


def as_rows(table: pl.DataFrame, row: type[BaseModel], match: MatchInfo) -> pl.DataFrame:
    """Give the row's columns, with each `_name` filled in from its id, and numbers rounded."""
    names = {own: identity.name for own, identity in player_identities(match).items()}
    named = {
        field: pl.col(field.removesuffix("_name")).replace_strict(
            names, default=None, return_dtype=pl.String
        )
        for field in row.model_fields
        if field.endswith("_name")
    }
    return rounded(table.with_columns(**named).select(list(row.model_fields)))


def rounded(table: pl.DataFrame) -> pl.DataFrame:
    """Times are left exact, so that they name their frames."""
    times = pl.selectors.matches("time$|^start$|^end$")
    values = (pl.selectors.float() - times).cast(pl.Float64).fill_nan(None).round(DIGITS)
    return table.with_columns(values, pl.selectors.integer().cast(pl.Int64))
