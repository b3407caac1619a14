"""The peer: the PPCF of openstarlab-spaceeval 0.0.10, which is Laurie Shaw's code."""

import importlib.util
import statistics
from functools import cache, partial
from importlib.metadata import distribution
from types import ModuleType

import numpy as np
import pandas as pd

from benchmarks.support.data import koeln
from benchmarks.support.harness import report, seconds
from models.domain.types import TEAMS

FRAMES = 8


def module(path: str) -> ModuleType:
    """One of its files. Importing the whole package would need many libraries that go unused."""
    file = distribution("openstarlab-spaceeval").locate_file(f"spaceeval/{path}")
    spec = importlib.util.spec_from_file_location("peer", file)
    loaded = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


@cache
def ppcf_seconds() -> float:
    """For one frame at 50 × 32, as the mean over frames spread through the match."""
    shaw, match = module("sports/soccer/obso/c_obso_repo/Metrica_PitchControl.py"), koeln()
    playable = np.flatnonzero(match.frames.playable(match.info.players))
    frames = match.frames[playable[np.linspace(100, len(playable) - 1, FRAMES).astype(int)]]
    state = np.concatenate([frames.positions, frames.velocities], 2).astype(float)
    home, away = (
        pd.DataFrame(
            {
                f"{player.id}_{name}": state[:, at, axis]
                for at, player in enumerate(match.info.players)
                for axis, name in enumerate(("x", "y", "vx", "vy"))
                if player.team == team
            }
        )
        for team in TEAMS
    )
    events = pd.DataFrame(frames.ball.astype(float), columns=["Start X", "Start Y"])
    events["Start Frame"] = range(FRAMES)
    events["Team"] = [TEAMS[team].title() for team in frames.possession]
    teams = (home, away, shaw.default_model_params(), ("1", "1"), (105.0, 68.0))
    compute = partial(shaw.generate_pitch_control_for_event, n_grid_cells_x=50)
    each = statistics.mean(seconds(partial(compute, at, events, *teams)) for at in range(FRAMES))
    report("openstarlab-spaceeval PPCF, one core", f"{each * 1e3:.0f} ms a frame")
    return each
