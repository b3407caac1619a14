"""The peer accessible-space (Bischofberger and Baca), given our scenes."""

import warnings

import numpy as np
import pandas as pd

from models.domain.scenes import Scenes

# The peer needs text in NumPy arrays, as pandas kept it before version 3.
_OBJECT_STRINGS = "future.infer_string", False


@pd.option_context(*_OBJECT_STRINGS)
def tables(scenes: Scenes, targets: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gives the passes and the tracking in the peer's form, turned to attack towards +x."""
    frames = np.arange(len(targets))
    turn = scenes.direction[:, None].astype(float)
    ball, targets = scenes.ball * turn, targets * turn
    # The peer wants each id on one team, so players are numbered within their side.
    sides = np.where(scenes.attacking, scenes.attacking.cumsum(1), -(~scenes.attacking).cumsum(1))
    ids = sides.astype(str)
    passes = pd.DataFrame(
        {"frame_id": frames, "player_id": ids[frames, scenes.holder.argmax(1)], "team_id": "attack"}
        | {"x": ball[:, 0], "y": ball[:, 1], "x_target": targets[:, 0], "y_target": targets[:, 1]}
    )
    row, column = np.nonzero(scenes.present)
    state = np.hstack([scenes.positions[row, column], scenes.velocities[row, column]]) * turn[row]
    people = pd.DataFrame(state, columns=["x", "y", "vx", "vy"]).assign(
        frame_id=row,
        player_id=ids[row, column],
        team_id=np.where(scenes.attacking[row, column], "attack", "defence"),
    )
    balls = passes[["frame_id", "x", "y"]].assign(vx=0.0, vy=0.0, player_id="ball", team_id=None)
    tracking = pd.concat([people, balls], ignore_index=True).assign(direction=1, team="attack")
    return passes, tracking


@pd.option_context(*_OBJECT_STRINGS)
def completion(passes: pd.DataFrame, tracking: pd.DataFrame) -> np.ndarray:
    """Gives the peer's xC, at its default parameters."""
    import accessible_space

    with warnings.catch_warnings(action="ignore"):
        found = accessible_space.get_expected_pass_completion(
            passes,
            tracking,
            tracking_attacking_direction_col="direction",
            tracking_team_in_possession_col="team",
            tracking_period_col=None,
            infer_attacking_direction=False,
        )
    return np.asarray(found.xc, float)
