"""A forecaster as a file of weights with its description, and the ones that ship with offball."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal

import safetensors.numpy
from pydantic import BaseModel, Field

from models.domain.match import BallSource
from models.domain.types import InputError
from models.forecast.forecaster import Forecaster
from models.forecast.scores import Score
from models.forecast.settings import Architecture, Candidate, Hyperparameters, TrainingSchedule
from models.forecast.training import Training, TrialResult
from models.forecast.weights import Weights
from models.forecast.windows import InputKind
from models.sports import SportName

SHIPPED = Path(__file__).with_name("shipped")


class TrainingData(BaseModel):
    match_ids: list[str]
    same_possession: bool
    split: Literal["match", "block"]
    train: int = Field(description="windows")
    validation: int
    test: int
    test_blocks: int = Field(description="how many blocks the bootstrap draws from")


class ForecasterDescription(BaseModel):
    forecaster_id: str
    name: str | None
    sport: SportName
    horizon: int
    architecture: Architecture
    inputs: InputKind
    settings: Hyperparameters | None
    schedule: TrainingSchedule
    simulated: bool = Field(description="any of its matches is")
    ball: BallSource = Field(description="reconstructed, if any of its matches' is")
    data: TrainingData
    beats_linear: bool = Field(description="on validation; if not, it is never picked by default")
    validation_mse: float
    test: Score
    baselines: list[TrialResult]

    @property
    def candidate(self) -> Candidate:
        return Candidate(architecture=self.architecture, inputs=self.inputs, settings=self.settings)

    def check_suits(self, sport: SportName | None, horizon: int | None, players: bool) -> None:
        if sport not in (None, self.sport):
            raise InputError(f"forecaster_id: it was trained on {self.sport}, and this is {sport}")
        if horizon not in (None, self.horizon):
            raise InputError(f"horizon: the forecaster's is {self.horizon}; leave it out")
        if self.inputs == "multivariate" and not players:
            advice = 'train one with "inputs": "univariate"'
            raise InputError(f"forecaster_id: it needs players, and none is tracked; {advice}")


def outcome(
    training: Training, match_ids: list[str], same_possession: bool = False
) -> tuple[dict[str, Any], Weights]:
    """Gives the fields of a description that a finished training decides, and its weights."""
    trained = training.result()
    data = TrainingData(
        match_ids=match_ids,
        same_possession=same_possession,
        split=training.split_by,
        train=len(training.train),
        validation=len(training.validation),
        test=len(training.test),
        test_blocks=int(training.blocks.max()) + 1,
    )
    fields = dict(trained.best.candidate) | {
        "sport": training.train.play.sport,
        "horizon": training.train.horizon,
        "schedule": training.schedule,
        "data": data,
        "beats_linear": trained.beats_linear,
        "validation_mse": trained.best.validation_mse,
        "test": trained.best.test,
        "baselines": trained.baselines,
        "trials": trained.trials,
    }
    return fields, trained.forecaster.weights


def to_bytes(described: str, weights: Weights) -> bytes:
    """`described` is a `ForecasterDescription` as JSON."""
    # safetensors would write a transposed array's memory as it lies.
    ordered = {name: array.copy(order="C") for name, array in weights.items()}
    return safetensors.numpy.save(ordered, {"forecaster": described})


def read(path: Path) -> tuple[ForecasterDescription, Forecaster]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            described = json.loads((file.metadata() or {})["forecaster"])
        description = ForecasterDescription.model_validate(described)
        weights = safetensors.numpy.load_file(path)
    except (OSError, safetensors.SafetensorError, KeyError, ValueError) as error:
        wanted = "a file from GET /v1/forecasters/{id}/weights"
        raise InputError(f"forecaster: {path} is not {wanted} ({error})") from None
    return description, Forecaster(description.candidate, description.horizon, weights)


@cache
def shipped() -> dict[str, tuple[ForecasterDescription, Forecaster]]:
    """Gives the forecasters that need no training, by id."""
    return {path.stem: read(path) for path in sorted(SHIPPED.glob("*.safetensors"))}


def shipped_for(
    sport: SportName, horizon: int | None, players: bool
) -> ForecasterDescription | None:
    suited = [
        description
        for description, _ in shipped().values()
        if description.sport == sport
        and horizon in (None, description.horizon)
        and (players or description.inputs == "univariate")
    ]
    return max(suited, key=lambda found: found.inputs == "multivariate", default=None)
