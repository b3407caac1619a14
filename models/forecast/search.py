"""Trains several settings as the paper does, and drops the worse half after each cycle."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from models.domain.types import Ints
from models.forecast.settings import Ending, Hyperparameters, TrainingSchedule
from models.forecast.weights import Weights, prefixed, within

CYCLE = 4  # epochs from one restart of the learning rate to the next, and between halvings
WARM_UP = 0.25  # of a cycle
PATIENCE = 8  # epochs without a better validation loss
BATCH = 64
MOST_FLOATS = 2**26  # kept for the gradient at once, which is 256 MiB


class TrainingTask(Protocol):
    """A task gives one architecture its network, its examples and its loss."""

    def __len__(self) -> int: ...

    def batch(self, epoch_windows: int) -> int: ...

    def floats_per_window(self, settings: Hyperparameters) -> int: ...

    def build(self, settings: Hyperparameters) -> nn.Module: ...

    def rates(self, network: nn.Module) -> list[tuple[float, list[nn.Parameter]]]:
        """Groups the parameters, each group with its multiple of the learning rate."""

    def loss(self, network: nn.Module, rows: Ints) -> Tensor: ...

    def validate(self, network: nn.Module) -> float: ...


def windows_at_once(floats_per_window: int) -> int:
    return max(1, MOST_FLOATS // floats_per_window)


def rate_factor(epochs: float) -> float:
    """Each cycle has a warm-up and then a cosine, and peaks half as high as the last."""
    cycle, along = divmod(epochs / CYCLE, 1)
    falling = (1 + math.cos(math.pi * (along - WARM_UP) / (1 - WARM_UP))) / 2
    return float(0.5**cycle * (along / WARM_UP if along < WARM_UP else falling))


def _arrays(tensors: dict[str, Tensor], prefix: str = "") -> Weights:
    return {prefix + name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def load(network: nn.Module, weights: Weights) -> None:
    shapes = network.state_dict().items()
    network.load_state_dict({name: torch.tensor(weights[name]).view_as(t) for name, t in shapes})


@dataclass
class Trial:
    settings: Hyperparameters
    seed: int
    network: nn.Module
    optimiser: torch.optim.Optimizer
    losses: list[float]  # on validation, after each epoch
    best: Weights  # the weights at the lowest of them
    pruned: bool = False

    @classmethod
    def start(cls, task: TrainingTask, settings: Hyperparameters, seed: int) -> "Trial":
        torch.manual_seed(seed)
        network = task.build(settings)
        groups = [{"params": group, "multiple": rate} for rate, group in task.rates(network)]
        optimiser = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        return cls(settings, seed, network, optimiser, [], {})

    def ending(self, schedule: TrainingSchedule) -> Ending | None:
        if self.pruned:
            return "pruned"
        if self.losses and len(self.losses) - 1 - np.argmin(self.losses) >= PATIENCE:
            return "early_stop"
        return "budget" if len(self.losses) >= schedule.max_epochs else None

    def epoch(
        self, task: TrainingTask, schedule: TrainingSchedule, pulse: Callable[[], None]
    ) -> None:
        # Seeded afresh, so that a resumed run is the same as an unbroken one.
        rng = np.random.default_rng([self.seed, len(self.losses)])
        torch.manual_seed(int(rng.integers(2**31)))
        rows = rng.permutation(len(task))[: schedule.epoch_windows]
        batches = np.array_split(rows, math.ceil(len(rows) / task.batch(len(rows))))
        at_once = windows_at_once(task.floats_per_window(self.settings))
        self.network.train()
        for step, batch in enumerate(batches):
            factor = rate_factor(len(self.losses) + (step + 0.5) / len(batches))
            for group in self.optimiser.param_groups:
                group["lr"] = self.settings.learning_rate * factor * group["multiple"]
            self.optimiser.zero_grad()
            # A batch too large for the memory is taken in parts, whose gradients add up.
            for part in np.array_split(batch, math.ceil(len(batch) / at_once)):
                torch.autograd.backward(task.loss(self.network, part) * (len(part) / len(batch)))
                pulse()
            self.optimiser.step()
        loss = task.validate(self.network.eval())
        loss = loss if math.isfinite(loss) else math.inf
        if not self.losses or loss < min(self.losses):
            self.best = _arrays(self.network.state_dict())
        self.losses.append(loss)

    def save(self) -> Weights:
        arrays: Weights = {"losses": np.array(self.losses), "pruned": np.array([self.pruned])}
        arrays |= prefixed(self.best, "best/")
        arrays |= _arrays(self.network.state_dict(), "network/")
        for index, state in self.optimiser.state_dict()["state"].items():
            arrays |= _arrays(state, f"optimiser/{index}/")
        return arrays

    def restore(self, arrays: Weights) -> None:
        self.losses = arrays["losses"].tolist()
        self.pruned = bool(arrays["pruned"][0])
        self.best = within(arrays, "best/")
        load(self.network, within(arrays, "network/"))
        saved = self.optimiser.state_dict()
        for path, array in within(arrays, "optimiser/").items():
            index, name = path.split("/")
            value = torch.tensor(array)
            saved["state"].setdefault(int(index), {})[name] = (
                value.view(()) if name == "step" else value
            )
        self.optimiser.load_state_dict(saved)


class SuccessiveHalving:
    def __init__(
        self,
        task: TrainingTask,
        candidates: Sequence[Hyperparameters],
        schedule: TrainingSchedule,
        threads: int = 1,
    ) -> None:
        # Threads cost a narrow network more than they save.
        widest = max(settings.width for settings in candidates)
        torch.set_num_threads(max(1, min(threads, widest // 64)))
        self.task = task
        self.schedule = schedule
        self.trials = [
            Trial.start(task, settings, schedule.seed * 1000 + at)
            for at, settings in enumerate(candidates)
        ]

    def run(self, pulse: Callable[[], None]) -> Iterator[float]:
        """Yields its rough progress after each epoch, when it can be saved."""
        while alive := [trial for trial in self.trials if not trial.ending(self.schedule)]:
            for trial in alive:
                trial.epoch(self.task, self.schedule, pulse)
            epochs = len(alive[0].losses)
            if epochs % CYCLE == 0:
                alive = [trial for trial in alive if not trial.ending(self.schedule)]
                alive.sort(key=lambda trial: trial.losses[-1])
                for trial in alive[math.ceil(len(alive) / 2) :]:
                    trial.pruned = True
            yield max(epochs / self.schedule.max_epochs, epochs / (epochs + PATIENCE))

    def endings(self) -> list[Ending]:
        """A pruned trial is reintegrated if at its best it beat one that ran to its end."""
        worst = max(min(trial.losses) for trial in self.trials if not trial.pruned)
        return [
            "reintegrated"
            if trial.pruned and min(trial.losses) < worst
            else trial.ending(self.schedule) or "budget"
            for trial in self.trials
        ]

    def save(self) -> Weights:
        saved = (trial.save() for trial in self.trials)
        return {f"{at}/{name}": a for at, arrays in enumerate(saved) for name, a in arrays.items()}

    def restore(self, arrays: Weights) -> None:
        for at, trial in enumerate(self.trials):
            trial.restore(within(arrays, f"{at}/"))
