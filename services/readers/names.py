"""Finding the tracked player whom a cell names."""

import polars as pl

from models.match import Player
from models.types import NOBODY
from services.readers.table import key


def player_indices(
    names: pl.Series, players: list[Player], teams: pl.Series | None = None
) -> pl.Series:
    """NOBODY where unknown. `Home_7` is also `home 7`, or `7` or `Player7` on the home team."""
    index = {key(player.id): at for at, player in enumerate(players)}
    exact = {player.id: at for at, player in enumerate(players)}

    def lookup(name: str, team: str | None) -> int:
        label = key(name).removeprefix("player")
        sides = [team] if team and team + label in index else ["home", "away"]
        found = {index[k] for k in (key(name), *(side + label for side in sides)) if k in index}
        return exact.get(name, found.pop() if len(found) == 1 else NOBODY)

    cells = pl.DataFrame({"name": names, "team": teams}).cast(pl.String)
    known = cells.drop_nulls("name").unique()
    known = known.with_columns(at=pl.Series([lookup(*row) for row in known.rows()], dtype=pl.Int16))
    joined = cells.join(known, ["name", "team"], "left", nulls_equal=True, maintain_order="left")
    return joined["at"].fill_null(NOBODY)
