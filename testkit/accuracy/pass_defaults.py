"""Fits soccer's defaults for `pass` to A-League (SkillCorner, MIT) and Köln (DFL, CC BY) passes."""

from pathlib import Path

import numpy as np
import polars as pl

from models.calibration import attempts
from models.calibration.attempts import Attempts
from models.calibration.fitting import OF_PASS, fit_control
from models.domain.params import Params
from models.domain.score_models import SHOT_TRAITS
from models.sports import SPORTS
from testkit.datasets import aleague, koeln

SOCCER = SPORTS["soccer"]
# A scene is at the passer's first touch. Lanes have moved after longer, and seem not to matter.
LONGEST_HOLD = 1.0  # s
# Nobody passes into empty space, so a fitted floor would flatter it, at about 0.3.
FITTED = ("lofted", "pass_error")


def aleague_passes(folder: Path, longest_hold: float = np.inf) -> list[Attempts]:
    """Gives each match's passes, aimed at where the intended receiver will be.

    Only a completed pass has an end in this data, so using that would give the outcome away.
    """
    scenes, table = aleague.scenes(folder)
    wanted = (pl.col("end") == "pass") & (pl.col("duration") <= longest_hold)
    table = table.with_row_index("row").filter(wanted).drop_nulls("receiver")
    found = []
    for own in table.partition_by("match"):
        some = scenes[own["row"].to_numpy()]
        receiver = np.arange(len(own)), own["receiver"].to_numpy()
        place = some.positions[receiver]
        flight = np.linalg.norm(place - some.ball, axis=1, keepdims=True) / SOCCER.params.ball_speed
        found.append(
            Attempts(
                scenes=some,
                team=np.zeros(len(own), np.int8),
                success=(own["pass_outcome"] == "successful").to_numpy(),
                target=place + some.velocities[receiver] * flight,
                traits=np.zeros((len(own), len(SHOT_TRAITS)), bool),
            )
        )
    return found


def shared_passes(folder: Path) -> list[Attempts]:
    """Gives each match's passes, with Köln's last. `folder` holds both sets of data."""
    tracked = attempts.passes(koeln.match(folder / "koeln-bayern-20min"), SOCCER)
    return [*aleague_passes(folder / "aleague-scenes", LONGEST_HOLD), tracked]


def refit(matches: list[Attempts]) -> Params:
    """Fits parameters that no other model reads, starting afresh."""
    start = SOCCER.params.model_copy(update=dict.fromkeys(FITTED, 0))
    ranges = {name: OF_PASS[name] for name in FITTED}
    return fit_control("pass", attempts.pooled(matches), SOCCER, start, only=ranges)
