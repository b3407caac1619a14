"""Finds the tracked player whom a cell names."""

import polars as pl

from models.domain.match import Player
from models.domain.names import PlayerLookup
from models.domain.types import NOBODY, Team


def find_players(
    names: pl.Series, players: list[Player], teams: pl.Series | None = None
) -> pl.Series:
    """Each name's index in `players`, or NOBODY. `teams` says where to look first."""
    index = {player: at for at, player in enumerate(players)}
    named = PlayerLookup(players)

    def lookup(name: str, team: Team | None) -> int:
        # The receiver of a failed pass is an opponent.
        player = named.find(name, team) or named.find_numbered(name, None)
        return index[player] if player else NOBODY

    cells = pl.DataFrame({"name": names, "team": teams}).cast(pl.String)
    known = cells.drop_nulls("name").unique()
    known = known.with_columns(at=pl.Series([lookup(*row) for row in known.rows()], dtype=pl.Int16))
    joined = cells.join(known, ["name", "team"], "left", nulls_equal=True, maintain_order="left")
    return joined["at"].fill_null(NOBODY)
