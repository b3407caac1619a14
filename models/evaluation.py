"""How well the models' values foretell shots and passes."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, Field

from models.attempts import Attempts
from models.params import Params
from models.passing import pass_at, ppcf_at
from models.pbcf import pbcf_at
from models.score import score_at
from models.score_models import SHOT_TRAITS, LogisticScore
from models.sports import Sport
from models.types import Flags, Floats, Times

# No forecast counts as surer than this, so that one surprise cannot swamp a log-loss.
SUREST = 1e-3

Chances = dict[str, Floats]


class Skill(BaseModel):
    log_loss: float
    auc: float | None = Field(description="null unless both outcomes occur")
    mean: float = Field(description="the mean chance given")


class Skills(BaseModel):
    attempts: int
    successes: int
    models: dict[str, Skill]


def log_loss(chance: Floats | Times, success: Flags) -> float:
    chance = np.clip(chance.astype(np.float64), SUREST, 1 - SUREST)
    return float(-np.log(np.where(success, chance, 1 - chance)).mean())


def auc(chance: Floats | Times, success: Flags) -> float | None:
    """How often a success was given a higher chance than a failure. A tie counts half."""
    if success.all() or not success.any():
        return None
    failures = np.sort(chance[~success])
    below = sum(
        np.searchsorted(failures, chance[success], side).sum() for side in ("left", "right")
    )
    return float(below / 2 / len(failures) / success.sum())


def skills(chances: Mapping[str, Floats | Times], success: Flags) -> Skills:
    """With `constant`, the share of successes among these very attempts."""
    models = {**chances, "constant": np.full(len(success), success.mean())} if len(success) else {}
    return Skills(
        attempts=len(success),
        successes=success.sum(),
        models={
            name: Skill(log_loss=log_loss(p, success), auc=auc(p, success), mean=p.mean())
            for name, p in models.items()
        },
    )


def joined(parts: list[Chances]) -> Chances:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def pass_chances(passes: Attempts, sport: Sport, params: Params) -> Chances:
    """Each model's value where each pass ended. PBCF's is that of a pass, with no dribble."""
    scenes, targets = passes.scenes, passes.target[:, None].copy()
    only_pass = params.model_copy(update={"pass_weight": 1.0})
    return {
        "ppcf": ppcf_at(scenes, targets, sport, params)[:, 0],
        "pbcf": pbcf_at(scenes, targets, sport, only_pass)[:, 0],
        "pass": pass_at(scenes, targets, sport, params)[:, 0],
    }


def shot_chances(shots: Attempts, sport: Sport, params: Params) -> Chances:
    """Each model's value where each shot was taken, the score model knowing its traits."""
    scenes, places = shots.scenes, shots.scenes.ball[:, None].copy()
    score = score_at(scenes, places, sport, params)[:, 0]
    if isinstance(params.score, LogisticScore):
        effects = np.array([getattr(params.score, trait) for trait in SHOT_TRAITS])
        score = score / (score + (1 - score) * np.exp(-(shots.traits @ effects)))
    return {
        "obso": ppcf_at(scenes, places, sport, params)[:, 0] * score,
        "bimos": pbcf_at(scenes, places, sport, params)[:, 0] * score,
        "score": score,
    }


def next_match_correlations(now: Times, later: Times) -> list[list[float | None]]:
    """[i][j] is Pearson's r of column i now with column j later; None where it is undefined."""
    columns = now.shape[1]
    if len(now) < 3:
        return [[None] * columns for _ in range(columns)]
    with np.errstate(invalid="ignore", divide="ignore"):
        table = np.corrcoef(now.T, later.T)[:columns, columns:]
    return [[float(r) if np.isfinite(r) else None for r in row] for row in table]
