"""Play with a known signal in it."""

from functools import cache

import numpy as np

from models.forecast import windows
from models.forecast.play import CausalPlay
from models.forecast.settings import Hyperparameters, TrainingSchedule, candidate_groups
from models.forecast.training import Training

HORIZON = 16


@cache
def signal(ticks=4000, seed=0, swing=4):
    """The ball swings to and fro, and also moves as one attacker did 1.6 s before."""
    rng = np.random.default_rng(seed)
    smooth = np.hanning(14)
    tracks = np.apply_along_axis(
        np.convolve, 0, rng.normal(size=(ticks + HORIZON, 2, 5, 2)), smooth / 2, "same"
    ).astype(np.float32)
    ball = np.stack([tracks[:ticks, 0, 0, 0], np.zeros(ticks, np.float32)], 1)
    ball[:, 0] += swing * np.sin(np.arange(ticks) / 5)
    half = np.full((ticks, 2), (14, 7.5), np.float32)
    return CausalPlay.of_attack("basketball", ball, tracks[HORIZON:], half, ticks)


def training(architecture, inputs="multivariate", settings=None, play=None, **schedule):
    split = windows.split(windows.examples(play or signal(), HORIZON))
    settings = settings or Hyperparameters(width=16, dropout=0, learning_rate=1e-2)
    schedule = TrainingSchedule(**{"max_epochs": 4, "epoch_windows": 1280} | schedule)
    return Training(split, candidate_groups([architecture], [inputs], settings), schedule)


def finished(started):
    for _ in started.run():
        pass
    return started.result()
