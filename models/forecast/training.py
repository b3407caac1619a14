"""Trains any set of architectures on one split, and keeps the best on validation."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter

from models.domain.types import InputError
from models.forecast import baselines
from models.forecast.default.fit import Fit
from models.forecast.forecaster import Forecaster, require_torch
from models.forecast.scores import Score, blocks, player_errors, score
from models.forecast.settings import BASELINES, Candidate, Ending, TrainingSchedule
from models.forecast.weights import Weights, prefixed, within
from models.forecast.windows import Split

MOST_TESTED = 4096  # windows; more would overlap too much to say anything new
MOST_VALIDATED = 16_384


class TrialResult(BaseModel):
    candidate: Candidate
    ending: Ending
    epochs: int = 0
    best_epoch: int = 0
    validation_mse: float | None = Field(description="m², over every step; null if it diverged")
    test: Score | None = Field(description="null for one that was pruned")


_OUTCOMES = TypeAdapter(list[TrialResult])


@dataclass(frozen=True)
class Trained:
    forecaster: Forecaster
    best: TrialResult
    baselines: list[TrialResult]
    trials: list[TrialResult]

    @property
    def beats_linear(self) -> bool:
        """Tells whether the model beats linear regression on validation."""
        return _loss(self.best) < _loss(self.baselines[-1])


def _loss(outcome: TrialResult) -> float:
    return math.inf if outcome.validation_mse is None else outcome.validation_mse


class Training:
    """Each of `groups` holds the candidates of one architecture and one kind of input.

    It can be saved whenever `run` yields, and then goes on as if it had never stopped.
    """

    def __init__(
        self,
        split: Split,
        groups: Sequence[Sequence[Candidate]],
        schedule: TrainingSchedule,
        threads: int = 1,
    ) -> None:
        self.threads = threads
        drawn = schedule.epoch_windows or 2 * MOST_VALIDATED
        self.split_by = split.by
        self.train = split.train
        self.groups = groups
        self.schedule = schedule
        self.validation = split.validation.thinned(min(drawn // 2, MOST_VALIDATED))
        self.test = split.test.thinned(MOST_TESTED)
        horizon = self.train.horizon
        self._linear = {
            "stand_still": baselines.stand_still(horizon),
            "constant_velocity": baselines.constant_velocity(horizon),
            "linear_regression": baselines.linear_regression(self.train, self.validation),
        }
        self._truth = self.test.future()[:, -1]
        self.blocks = blocks(self.test)
        linear = baselines.apply(self._linear["linear_regression"], self.test.past()[..., 0])
        self.linear_errors = linear[:, -1] - self._truth[:, 0]
        self._trials: list[TrialResult] = []
        self._best: Weights = {}
        self._search_state: Callable[[], Weights] = dict

    def _score(self, forecaster: Forecaster) -> Score:
        forecasts = forecaster.predict(self.test, futures=True)
        ahead, aside = self._truth.T
        errors = forecasts.progress[:, -1] - ahead
        result = score(errors, self.linear_errors, self.blocks)
        if forecasts.low is not None and forecasts.high is not None:
            inside = (forecasts.low[:, -1] <= ahead) & (ahead <= forecasts.high[:, -1])
            result.coverage = float(inside.mean())
        if forecasts.sideways is not None:
            result.distance = float(np.hypot(errors, forecasts.sideways[:, -1] - aside).mean())
        if forecasts.slots is not None and forecasts.runs is not None:
            own, constant = player_errors(self.test, forecasts.slots, forecasts.runs)
            if len(own):
                result.players = float(own.mean())
                result.players_constant_velocity = float(constant.mean())
        if forecasts.futures is not None:
            missed = forecasts.futures[:, :, 0, :, -1] - self._truth[:, None]
            result.nearest_future = float(np.linalg.norm(missed, axis=2).min(1).mean())
        return result

    def _validation_mse(self, forecaster: Forecaster) -> float:
        errors = forecaster.predict(self.validation).progress - self.validation.future()[..., 0]
        return float(np.square(errors).mean())

    def _fit(self, candidate: Candidate) -> Fit:
        players = candidate.inputs == "multivariate"
        return Fit(self.train, self.validation, players, self.schedule.seed)

    def _fitted(self, candidate: Candidate) -> tuple[TrialResult, Weights]:
        if candidate.architecture in BASELINES:
            weights = {"linear": self._linear[candidate.architecture]}
        else:
            fit = self._fit(candidate)
            weights = fit.finish(fit.weights)
        forecaster = Forecaster(candidate, self.train.horizon, weights)
        loss = self._validation_mse(forecaster)
        test = self._score(forecaster)
        outcome = TrialResult(candidate=candidate, ending="fitted", validation_mse=loss, test=test)
        return outcome, weights

    def _keep(self, outcome: TrialResult, weights: Weights) -> None:
        if outcome.test and all(_loss(outcome) < _loss(o) for o in self._trials if o.test):
            self._best = weights
        self._trials.append(outcome)

    def _learn(self, candidates: Sequence[Candidate], pulse: Callable[[], None]) -> Iterator[float]:
        from models.forecast.default.task import DefaultTask
        from models.forecast.network_task import NetworkTask
        from models.forecast.search import SuccessiveHalving

        task: DefaultTask | NetworkTask
        if candidates[0].architecture == "default":
            task = DefaultTask(self._fit(candidates[0]))
        else:
            task = NetworkTask(candidates[0], self.train, self.validation)
        search = SuccessiveHalving(
            task, [c.settings for c in candidates if c.settings], self.schedule, self.threads
        )
        if saved := self._search_state():
            search.restore(saved)
        self._search_state = search.save
        yield from search.run(pulse)
        for candidate, trial, ending in zip(
            candidates, search.trials, search.endings(), strict=True
        ):
            weights = {}
            loss = None
            test = None
            if min(trial.losses) < math.inf:
                weights = task.finish(trial.best)
                forecaster = Forecaster(candidate, self.train.horizon, weights)
                # The default model's own loss counts the players too, so it cannot be compared.
                loss = self._validation_mse(forecaster)
                test = None if ending == "pruned" else self._score(forecaster)
                pulse()
            outcome = TrialResult(
                candidate=candidate,
                ending=ending,
                epochs=len(trial.losses),
                best_epoch=trial.losses.index(min(trial.losses)) + 1,
                validation_mse=loss,
                test=test,
            )
            self._keep(outcome, weights)
        self._search_state = dict

    def run(self, pulse: Callable[[], None] = lambda: None) -> Iterator[float]:
        """Yields its progress after each epoch. `pulse` is called after each batch."""
        if learned := [group[0].architecture for group in self.groups if group[0].settings]:
            require_torch(f"training {learned[0]}")
        started = 0
        for at, group in enumerate(self.groups):
            started += len(group)
            if started <= len(self._trials):
                continue
            if group[0].settings is None:
                self._keep(*self._fitted(group[0]))
            else:
                yield from ((at + along) / len(self.groups) for along in self._learn(group, pulse))
            yield (at + 1) / len(self.groups)

    def save(self) -> Weights:
        trials = np.frombuffer(_OUTCOMES.dump_json(self._trials), np.uint8)
        return (
            {"trials": trials}
            | prefixed(self._best, "best/")
            | prefixed(self._search_state(), "race/")
        )

    def restore(self, saved: Weights) -> None:
        self._trials = _OUTCOMES.validate_json(saved["trials"].tobytes())
        self._best = within(saved, "best/")
        self._search_state = lambda: within(saved, "race/")

    def result(self) -> Trained:
        if not self._best:
            raise InputError("settings.learning_rate: training diverged; choose a lower one")
        best = min((outcome for outcome in self._trials if outcome.test), key=_loss)
        plain = (Candidate(architecture=name, inputs="univariate") for name in BASELINES)
        return Trained(
            Forecaster(best.candidate, self.train.horizon, self._best),
            best,
            [self._fitted(candidate)[0] for candidate in plain],
            self._trials,
        )
