"""Single frames of seven A-League matches, with what followed (SkillCorner open data, MIT)."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from models.analysis.on_ball import HORIZON
from models.domain.scenes import Scenes

PLAYERS = 22
FRAME_RATE = 10
CORNER_FLIGHT = 1.5  # s from a corner kick to the next touch
_FLAG = (52.5, 34.0)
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


def corner_kicks(scenes: Scenes, table: pl.DataFrame) -> tuple[Scenes, np.ndarray]:
    """Rebuilds each corner from the next touch, by either team, and says whether a shot followed.

    The data has no scene of a kick. Its touches by the flag are short corners that came off.
    """
    rows = np.flatnonzero(table["restart"].str.starts_with("corner").fill_null(False).to_numpy())
    touches, after = table[rows], scenes[rows]
    kept = (touches["restart"] == "corner_for").to_numpy()
    direction = np.where(kept, 1, -1)
    flag = np.column_stack([direction, np.where(after.ball[:, 1] < 0, -1, 1)])
    kicks = replace(
        after,
        ball=flag * _FLAG,
        attacking=after.attacking == kept[:, None],
        holder=np.zeros_like(after.holder),
        direction=direction,
        restart=np.ones(len(rows), bool),
    )
    released = pl.col("frame") / FRAME_RATE + pl.col("duration")
    shots = table.filter(end="shot").with_columns(time=released)
    shot = []
    for touch, own in zip(touches.iter_rows(named=True), kept.tolist(), strict=True):
        kick = touch["frame"] / FRAME_RATE - CORNER_FLIGHT
        soon = shots.filter(pl.col("time").is_between(kick, kick + HORIZON), match=touch["match"])
        shot.append(((soon["team"] == touch["team"]) == own).any())
    return kicks, np.array(shot)
