"""What can be trained, and the settings that a search chooses among."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field

from models.domain.types import Schema
from models.forecast.windows import InputKind

Baseline = Literal["stand_still", "constant_velocity", "linear_regression"]
Network = Literal[
    "lstm",
    "transformer",
    "dlinear",
    "patchtst",
    "itransformer",
    "nonstationary_transformer",
    "crossformer",
    "pyraformer",
]
Architecture = Literal["default", "pooled_ridge", Baseline, Network]
BASELINES: tuple[Baseline, ...] = get_args(Baseline)
NETWORKS: tuple[Network, ...] = get_args(Network)

Horizon = Annotated[
    int,
    Field(ge=16, le=1024, multiple_of=8, description="frames at 10 Hz, both seen and forecast"),
]
LayerWidth = Annotated[int, Field(ge=8, le=256, multiple_of=8)]
Layers = Annotated[int, Field(ge=1, le=4)]
Dropout = Annotated[float, Field(ge=0, le=0.8)]
LearningRate = Annotated[float, Field(ge=1e-6, le=0.1)]


class Hyperparameters(Schema, title="NetworkSettings"):
    width: LayerWidth = 32
    layers: Layers = 1
    dropout: Dropout = 0.1
    learning_rate: LearningRate = Field(default=5e-4, description="the first cycle's peak")
    weight_decay: float = Field(default=0.01, ge=0, le=10)


def default_settings(seconds: float) -> Hyperparameters:
    """The default model's transformer grows with the seconds of tracking that it learns from."""
    if seconds < 3600:
        return Hyperparameters(width=32, layers=2, learning_rate=1e-2, weight_decay=0.05)
    return Hyperparameters(width=64, layers=3, learning_rate=1e-2, weight_decay=0.5)


def default_epoch(seconds: float) -> int:
    """Gives the default model's windows for an epoch: about all that there are, up to a limit."""
    return int(np.clip(4 * seconds, 8192, 131_072))


class TrainingSchedule(Schema):
    seed: int = Field(default=0, ge=0, lt=2**31)
    max_epochs: int = Field(default=100, ge=1, le=100)
    epoch_windows: int | None = Field(
        default=8192, ge=64, description="drawn afresh for each epoch; null is all of them"
    )


Ending = Literal["fitted", "early_stop", "budget", "pruned", "reintegrated"]


class Candidate(Schema):
    architecture: Architecture
    inputs: InputKind
    settings: Hyperparameters | None = Field(
        default=None, description="null for what is fitted in one step"
    )


class Search(Schema):
    """Each architecture, with each kind of input, tries `candidates` settings."""

    architectures: list[Architecture] = Field(default=["default", *NETWORKS], min_length=1)
    inputs: list[InputKind] | None = Field(
        default=None, min_length=1, description="both if players are tracked, if left out"
    )
    candidates: int = Field(default=4, ge=1, le=64)
    widths: list[LayerWidth] = Field(default=[16, 32, 64], min_length=1, max_length=16)
    layers: list[Layers] = Field(default=[1, 2], min_length=1, max_length=4)
    dropouts: list[Dropout] = Field(default=[0, 0.1, 0.2], min_length=1, max_length=16)
    learning_rates: list[LearningRate] = Field(default=[5e-4, 3e-3], min_length=1, max_length=16)

    def draw(self, seed: int) -> list[Hyperparameters]:
        """Draws settings from every combination, without repeats."""
        lists = (self.widths, self.layers, self.dropouts, self.learning_rates)
        grid = sorted(set(itertools.product(*lists)))
        drawn = np.random.default_rng(seed).permutation(len(grid))[: self.candidates]
        return [
            Hyperparameters(width=width, layers=layers, dropout=dropout, learning_rate=rate)
            for width, layers, dropout, rate in (grid[at] for at in drawn)
        ]


def candidate_groups(
    architectures: Iterable[Architecture],
    inputs: Iterable[InputKind],
    settings: list[Hyperparameters] | Hyperparameters | None,
    seconds: float = 0,
) -> list[list[Candidate]]:
    """Gives a group for each architecture and input. A lone `settings` overrides defaults."""
    found: dict[tuple[Architecture, InputKind], Sequence[Hyperparameters | None]] = {}
    for name, kind in itertools.product(architectures, inputs):
        usual = default_settings(seconds) if name == "default" else Hyperparameters()
        if name != "default" and name not in NETWORKS:
            found[name, "univariate" if name in BASELINES else kind] = [None]
        elif isinstance(settings, list):
            # The default model's own settings are always among its candidates.
            own = [usual] if name == "default" else []
            found[name, kind] = [*own, *settings][: len(settings)]
        else:
            given = settings.model_dump(exclude_unset=True) if settings else {}
            found[name, kind] = [usual.model_copy(update=given)]
    return [
        [Candidate(architecture=name, inputs=kind, settings=each) for each in drawn]
        for (name, kind), drawn in found.items()
    ]
