"""The paper's benchmark at one horizon, from every trial that was tested."""

from collections.abc import Iterable, Sequence
from statistics import median

from pydantic import BaseModel, Field

from models.forecast.scores import Score, gain
from models.forecast.settings import BASELINES, NETWORKS, Architecture
from models.forecast.training import TrialResult
from models.forecast.windows import InputKind


class ModelErrors(Score):
    """These are the errors of the model's trial that was best on validation."""

    architecture: Architecture
    inputs: InputKind
    gain_on_best_baseline: float
    tested_gains: list[float] = Field(description="that gain, for each of its tested trials")


class MannWhitney(BaseModel):
    """This two-sided test compares the test RMSEs of the paper's networks."""

    u: float = Field(description="the pairs in which the multivariate trial has the larger error")
    p_value: float
    multivariate: int = Field(description="trials")
    univariate: int
    multivariate_median: float
    univariate_median: float


class Comparison(BaseModel):
    horizon: int
    best_baseline: Architecture
    models: list[ModelErrors]
    mann_whitney: MannWhitney | None = Field(description="null without both kinds of input")


def _model_errors(outcomes: Iterable[TrialResult]) -> list[ModelErrors]:
    models: dict[tuple[Architecture, InputKind], list[tuple[float, Score]]] = {}
    for outcome in outcomes:
        if outcome.test and outcome.validation_mse is not None:
            tested = models.setdefault(
                (outcome.candidate.architecture, outcome.candidate.inputs), []
            )
            if (trial := (outcome.validation_mse, outcome.test)) not in tested:
                tested.append(trial)
    best = {model: min(tested, key=lambda trial: trial[0])[1] for model, tested in models.items()}
    baseline = min(score.rmse for (name, _), score in best.items() if name in BASELINES)
    order: list[Architecture] = [*BASELINES, *NETWORKS, "pooled_ridge", "default"]
    return [
        ModelErrors(
            **dict(best[name, inputs]),
            architecture=name,
            inputs=inputs,
            gain_on_best_baseline=gain(best[name, inputs].rmse, baseline),
            tested_gains=[gain(score.rmse, baseline) for _, score in models[name, inputs]],
        )
        for name, inputs in sorted(models, key=lambda m: (order.index(m[0]), m[1] != "univariate"))
    ]


def _mann_whitney(outcomes: Sequence[TrialResult]) -> MannWhitney | None:
    """Gives None unless networks were tested with both kinds of input."""
    from scipy.stats import mannwhitneyu

    tested = {(o.candidate, o.test.rmse) for o in outcomes if o.test}
    multivariate, univariate = (
        [rmse for c, rmse in tested if c.architecture in NETWORKS and c.inputs == inputs]
        for inputs in ("multivariate", "univariate")
    )
    if not (multivariate and univariate):
        return None
    test = mannwhitneyu(multivariate, univariate)
    return MannWhitney(
        u=test.statistic,
        p_value=test.pvalue,
        multivariate=len(multivariate),
        univariate=len(univariate),
        multivariate_median=median(multivariate),
        univariate_median=median(univariate),
    )


def compare(horizon: int, outcomes: Sequence[TrialResult]) -> Comparison:
    """The outcomes share one test set, and the baselines are among them."""
    models = _model_errors(outcomes)
    baselines = [model for model in models if model.architecture in BASELINES]
    return Comparison(
        horizon=horizon,
        best_baseline=min(baselines, key=lambda model: model.rmse).architecture,
        models=models,
        mann_whitney=_mann_whitney(outcomes),
    )
