"""The `forecast` report: the paper's benchmark, over the forecasters trained on some matches."""

from itertools import groupby
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, Field

from models.domain.types import InputError, Label, Schema
from models.forecast import importance, windows
from models.forecast.comparison import Comparison, compare
from models.forecast.play import CausalPlay
from models.forecast.settings import Architecture
from models.forecast.windows import PLAYER_FEATURES
from models.sports import SportName
from services.analyses.forecast import forecasters
from services.analyses.forecast.forecasters import TrainResult
from services.analyses.forecast.forecasts import READING, read_play, training_matches
from services.jobs import records
from services.jobs.job_type import JobContext, JobType, Plan
from services.matches.match_sets import MatchIds, ReportResult
from services.storage.backend import Backend


class ForecastReportRequest(Schema):
    kind: Literal["report"]
    report: Literal["forecast"]
    match_ids: MatchIds
    forecaster_ids: list[Label] | None = Field(
        default=None,
        min_length=1,
        max_length=500,
        description="all that were trained on just these matches, if left out",
    )
    same_possession: bool = Field(default=False, description="as they were trained")


class ForecastReportSpec(BaseModel):
    report: Literal["forecast"] = "forecast"
    match_ids: list[str]
    forecaster_ids: list[str]
    same_possession: bool


class FeatureImportance(BaseModel):
    player: int | None = Field(description="the place in the attacking team's shirt order, from 1")
    kind: str
    importance: float = Field(description="metres added to the RMSE when it is shuffled")


class Importance(BaseModel):
    """This is measured on the best forecaster on validation, multivariate if there is one."""

    forecaster_id: str
    architecture: Architecture
    repeats: int = importance.REPEATS
    features: list[FeatureImportance]
    players: dict[int, float] = Field(description="the mean over each one's features")
    kinds: dict[str, float] = Field(description="the mean over the players")


class HorizonReport(Comparison):
    test_windows: int
    importance: Importance


class ForecastReport(ReportResult, ForecastReportSpec):
    sport: SportName
    horizons: list[HorizonReport]


def _plan(backend: Backend, tenant: str, request: ForecastReportRequest) -> Plan:
    found = training_matches(backend, tenant, request.match_ids)
    match_ids = [match.id for match in found]

    def shares_the_test(info: TrainResult) -> bool:
        return (
            info.data.match_ids == match_ids
            and info.data.same_possession == request.same_possession
            and not records.get(backend, tenant, info.forecaster_id).outdated
        )

    what = "trained on just these matches as they now are, with this same_possession"
    if request.forecaster_ids:
        chosen = [forecasters.get(backend, tenant, each) for each in request.forecaster_ids]
        if other := [info.forecaster_id for info in chosen if not shares_the_test(info)]:
            raise InputError(f"forecaster_ids: {other[0]} was not {what}")
    else:
        chosen = list(
            filter(shares_the_test, forecasters.of_sport(backend, tenant, found[0].sport))
        )
    if not chosen:
        raise InputError(f"match_ids: no forecaster was {what}; POST a train job first")
    ids = sorted({info.forecaster_id for info in chosen})
    spec = ForecastReportSpec(
        match_ids=match_ids, forecaster_ids=ids, same_possession=request.same_possession
    )
    return Plan(spec, [match.ingest_job for match in found] + ids, subject="forecast")


def _importance(
    context: JobContext, tracking: CausalPlay, info: TrainResult, share: float
) -> Importance:
    test = windows.split(windows.examples(tracking, info.horizon, info.data.same_possession)).test
    names = importance.feature_names(test[:1].series(info.inputs).shape[2])
    features = []
    rises = importance.importances(forecasters.load(context.backend, info), test)
    for (player, kind), rise in zip(names, rises, strict=True):
        features.append(FeatureImportance(player=player, kind=kind, importance=rise))
        context.report(context.progress + share / len(names))
    return Importance(
        forecaster_id=info.forecaster_id,
        architecture=info.architecture,
        features=features,
        players={
            player: fmean(f.importance for f in own)
            for player, own in groupby(features, lambda f: f.player)
            if player
        },
        kinds={
            kind: fmean(values)
            for kind in ("progress", *PLAYER_FEATURES)
            if (values := [f.importance for f in features if f.kind == kind])
        },
    )


def _horizon(
    context: JobContext, tracking: CausalPlay, trained: list[TrainResult], share: float
) -> HorizonReport:
    outcomes = [outcome for info in trained for outcome in info.baselines + info.trials]
    best = min(trained, key=lambda info: (info.inputs == "univariate", info.validation_mse))
    return HorizonReport(
        **dict(compare(best.horizon, outcomes)),
        test_windows=best.data.test,
        importance=_importance(context, tracking, best, share),
    )


def _run(context: JobContext, spec: ForecastReportSpec) -> ForecastReport:
    trained = [
        forecasters.get(context.backend, context.claim.tenant, each) for each in spec.forecaster_ids
    ]
    tracking = read_play(context, spec.match_ids)
    horizons = sorted({info.horizon for info in trained})
    share = (0.99 - READING) / len(horizons)
    return ForecastReport(
        **dict(spec),
        sport=trained[0].sport,
        simulated=trained[0].simulated,
        ball=trained[0].ball,
        horizons=[
            _horizon(
                context, tracking, [info for info in trained if info.horizon == horizon], share
            )
            for horizon in horizons
        ],
    )


REPORT = JobType(ForecastReportSpec, ForecastReport, _run, ForecastReportRequest, _plan)
