"""Fits soccer's score model to the Wyscout shots (Pappalardo et al. 2019, CC BY 4.0)."""

from pathlib import Path

import numpy as np
import polars as pl

from models.calibration.fitting import fit_score
from models.domain.scenes import Scenes
from models.domain.score_models import LogisticScore
from models.space import score
from models.sports import SPORTS


def refit(path: Path) -> LogisticScore:
    """The file has x and y in metres from the centre, attacking +x, and goal as 0 or 1."""
    shots = pl.read_csv(path)
    nobody, nowhere = np.zeros((len(shots), 0), bool), np.zeros((len(shots), 0, 2), np.float32)
    scenes = Scenes(
        player_ids=[],
        positions=nowhere,
        velocities=nowhere,
        ball=shots["x", "y"].to_numpy(order="c").astype(np.float32),
        attacking=nobody,
        keeper=nobody,
        holder=nobody,
        direction=np.ones(len(shots), np.int8),
        restart=np.zeros(len(shots), bool),
    )
    features = score.features(scenes, SPORTS["soccer"])
    return fit_score(features, shots["goal"].to_numpy() == 1, None, sees_players=False)
