"""Single frames of seven A-League matches, with what followed (SkillCorner open data, MIT)."""

from pathlib import Path

import numpy as np
import polars as pl

from models.domain.scenes import Scenes

PLAYERS = 22
_NO_OFFSIDE = ["throw_in_for", "corner_for", "goal_kick_for"]


def scenes(folder: Path) -> tuple[Scenes, pl.DataFrame]:
    """Gives the scenes and a row for each. `receiver` is the column of a pass's target, or null."""
    table = pl.read_csv(folder / "scenes.csv.gz").sort("scene")
    people = pl.read_csv(folder / "players.csv.gz").sort("scene", maintain_order=True)

    def by_player(*names: str) -> np.ndarray:
        return people.select(names).to_numpy().reshape(len(table), PLAYERS, len(names))

    ids = by_player("player")[..., 0]
    is_target = ids == table["target"].fill_null(-1).to_numpy()[:, None]
    batch = Scenes(
        player_ids=[str(column) for column in range(PLAYERS)],
        positions=by_player("x", "y"),
        velocities=by_player("vx", "vy"),
        ball=table["ball_x", "ball_y"].to_numpy(),
        attacking=by_player("attacking")[..., 0],
        keeper=by_player("keeper")[..., 0],
        holder=ids == table["holder"].to_numpy()[:, None],
        direction=np.ones(len(table)),
        restart=table["restart"].is_in(_NO_OFFSIDE).fill_null(False).to_numpy(),
    )
    known = (is_target & batch.attacking & ~batch.holder).any(1)
    receiver = pl.when(pl.Series(known)).then(pl.Series(is_target.argmax(1)))
    return batch, table.with_columns(receiver=receiver)
