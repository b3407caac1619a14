"""Finding the tracked player whom a cell names."""

import polars as pl

from models.domain.match import Player
from models.domain.types import NOBODY
from services.readers.parsing.table import key


def find_players(
    names: pl.Series, players: list[Player], teams: pl.Series | None = None
) -> pl.Series:
    """NOBODY where unknown. `Home_7` is also `home 7`, or `7` or `Player7` on the home team.

    A player's name and the provider's id serve too.
    """
    index = {key(player.id): at for at, player in enumerate(players)}
    exact = {player.provider_id: at for at, player in enumerate(players) if player.provider_id}
    exact |= (ids := {player.id: at for at, player in enumerate(players)})
    named = [(key(p.name), p.team, at) for at, p in enumerate(players) if p.name]

    def lookup(name: str, team: str | None) -> int:
        label = key(name).removeprefix("player")
        sides = [team] if team and team + label in index else ["home", "away"]
        found = {index[k] for k in (key(name), *(side + label for side in sides)) if k in index}
        found = found or {
            at for own, side, at in named if own == key(name) and team in (side, None)
        }
        # A provider's id may be someone else's shirt number.
        return found.pop() if len(found) == 1 and name not in ids else exact.get(name, NOBODY)

    cells = pl.DataFrame({"name": names, "team": teams}).cast(pl.String)
    known = cells.drop_nulls("name").unique()
    known = known.with_columns(at=pl.Series([lookup(*row) for row in known.rows()], dtype=pl.Int16))
    joined = cells.join(known, ["name", "team"], "left", nulls_equal=True, maintain_order="left")
    return joined["at"].fill_null(NOBODY)
