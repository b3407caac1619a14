"""The `timing` job: each off-ball run, and what starting it earlier or later would have won."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from models.match import BallSource, Frames, Match, Player, period_slices
from models.options import Period
from models.params import Params
from models.timing import ticks as clock
from models.timing.detection import LONGEST_RUN, Detection, Spans, detect, ends_of
from models.timing.scenarios import Runs
from models.timing.ticks import RATE, Ticks, count
from models.timing.value import verdicts
from models.types import NOBODY, TEAMS, Floats, InputError, Label, Schema, Team
from services import matches
from services.backend import Backend
from services.jobs.kind import Kind, Plan, Result, Run
from services.storage import chunks
from services.timing_setup import TimingChoice, TimingSetup, check_continuous

MAX_NAMED_RUNS = 10_000
FRAMES_AT_ONCE = 8000  # enough to hide NumPy's overhead, and few enough to stay in the cache

Moment = Annotated[float, Field(ge=-1e9, le=1e9)]


class NamedRun(Schema):
    player: Label
    period: Period = 1
    start: Moment = Field(description="s since the period began")
    end: Moment | None = Field(default=None, description="found from the track, if left out")


class TimingRequest(TimingChoice):
    kind: Literal["timing"]
    match_id: Label
    runs: Annotated[list[NamedRun], Field(min_length=1, max_length=MAX_NAMED_RUNS)] | None = Field(
        default=None, description="value these runs, and detect none"
    )


class TimingSpec(TimingSetup):
    match_id: str
    named: list[NamedRun] | None = Field(description="the request's `runs`")


class ScenarioValue(BaseModel):
    shift: float = Field(description="s; negative is earlier")
    value: float


class ValuedRun(BaseModel):
    id: int = Field(description="its place in the job's `runs`, from 0")
    player: str
    team: Team
    period: int
    start: float
    end: float
    thrower: str | None = Field(description="who passed to the runner, if anyone did")
    defender: str | None = Field(description="who is shifted too, with `move_defender`")
    peak_v_frame: float = Field(description="of the real run")
    v_real: float = Field(description="V_scenario of the real run")
    v_best: float = Field(description="V_scenario at best_shift")
    v_timing: float | None = Field(description="v_real less the best other scenario, if any")
    lost: float = Field(description="v_best less v_real")
    best_shift: float = Field(description="s; 0 if the real timing was the best")
    v_scenario: list[ScenarioValue] = Field(description="less any shift that leaves the data")


class TimingResult(Result, TimingSpec):
    kind: Literal["timing"] = "timing"
    simulated: bool
    ball: BallSource
    runs: list[ValuedRun]


def _plan(backend: Backend, tenant: str, request: TimingRequest) -> Plan:
    match = matches.get(backend, tenant, request.match_id)
    check_continuous(match, "match_id")
    players, periods = {p.id for p in match.players}, {p.period: p for p in match.periods}
    for at, run in enumerate(request.runs or []):
        if run.player not in players:
            raise InputError(f"runs.{at}.player: there is no player {run.player!r}")
        if not (period := periods.get(run.period)):
            raise InputError(f"runs.{at}.period: the match has no period {run.period}")
        if not period.start <= run.start < period.end:
            tracked = f"period {run.period} is tracked from {period.start:g} to {period.end:g} s"
            raise InputError(f"runs.{at}.start: {tracked}")
        if run.end is not None and not 0 < count(run.end) - count(run.start) <= count(LONGEST_RUN):
            raise InputError(f"runs.{at}.end: must be 0.1 to {LONGEST_RUN:g} s after the start")
    setup = request.setup(backend, tenant, match)
    spec = TimingSpec(**dict(setup), match_id=match.id, named=request.runs)
    return Plan(spec, [match.ingest_job], match.id)


def locate(ticks: Ticks, named: list[NamedRun], rules: Detection) -> Spans:
    ids, frames, found = [player.id for player in ticks.players], ticks.frames, []
    for at, run in enumerate(named):
        player, row = ids.index(run.player), ticks.row(run.period, run.start)
        if row is None or np.isnan(frames.positions[row, player, 0]):
            raise InputError(f"runs.{at}: {run.player!r} is not tracked at {run.start:g} s")
        if frames.holder[row] == player:
            raise InputError(f"runs.{at}: {run.player!r} has the ball at {run.start:g} s")
        found.append((player, row))
    players, starts = np.array(found, np.intp).T.copy()
    ends = ends_of(ticks, players, starts, rules)
    for at, run in enumerate(named):
        if run.end is not None:
            ends[at] = starts[at] + count(run.end) - count(run.start)
    return Spans(players, starts, ends)


def _check_named(ticks: Ticks, runs: Runs, real: Floats) -> None:
    for at, (player, start, end) in enumerate(zip(runs.player, runs.start, runs.end, strict=True)):
        who = ticks.players[player]
        if math.isnan(real[at]):
            raise InputError(f"runs.{at}: the track of {who.id!r} or the ball breaks off in it")
        if (ticks.frames.possession[start : end + 1] != TEAMS.index(who.team)).all():
            raise InputError(f"runs.{at}: the team of {who.id!r} does not have the ball")


def _describe(
    ticks: Ticks, runs: Runs, setup: TimingSetup, values: Floats, peaks: Floats
) -> Iterator[dict[str, Any]]:
    frames, shifts = ticks.frames, (setup.shifts / RATE).tolist()
    ids = dict(enumerate(player.id for player in ticks.players)) | {NOBODY: None}
    timings, best_columns = verdicts(values, setup.shifts)
    for at, row in enumerate(values.astype(float).round(5).tolist()):
        real, best = row[len(row) // 2], row[best_columns[at]]
        if not math.isnan(real):
            yield {
                "player": ids[runs.player[at]],
                "team": ticks.players[runs.player[at]].team,
                "period": int(frames.period[runs.start[at]]),
                "start": float(frames.time[runs.start[at]]),
                "end": float(frames.time[runs.end[at]]),
                "thrower": ids[runs.thrower[at]],
                "defender": ids[runs.defender[at]],
                "peak_v_frame": round(float(peaks[at]), 5),
                "v_real": real,
                "v_best": best,
                "v_timing": None if math.isnan(timings[at]) else round(float(timings[at]), 5),
                "lost": round(best - real, 5),
                "best_shift": shifts[best_columns[at]],
                "v_scenario": [
                    {"shift": shift, "value": value}
                    for shift, value in zip(shifts, row, strict=True)
                    if not math.isnan(value)
                ],
            }


def value_runs(
    frames: Frames,
    players: list[Player],
    setup: TimingSetup,
    named: list[NamedRun] | None = None,
    each: Callable[[Callable[[slice], Any], list[slice]], Iterable[Any]] = map,
) -> list[ValuedRun]:
    """Detected runs in order of time, or named ones as given. `each` maps over the batches."""
    ticks, shifts, valuer = clock.resample(frames, players), setup.shifts, setup.valuer
    spans = locate(ticks, named, setup.detection) if named else detect(ticks, setup.detection)
    if not len(spans.start):
        return []
    runs = setup.set_up(ticks, spans)
    size = max(1, round(FRAMES_AT_ONCE / len(shifts) / np.mean(runs.end - runs.start + 1)))

    def compute(batch: slice) -> tuple[Floats, Floats]:
        some = Runs(*(column[batch] for column in runs))
        return valuer.scenarios(ticks, some, shifts, count(setup.window))

    # A batch keeps to one period, where it has the fewest players.
    periods = [own for _, own in period_slices(ticks.frames.period[runs.start])]
    starts = [at for own in periods for at in range(own.start, own.stop, size)]
    done = each(compute, [slice(*ends) for ends in pairwise([*starts, len(runs.start)])])
    values, peaks = (np.concatenate(parts) for parts in zip(*done, strict=True))
    if named:
        _check_named(ticks, runs, values[:, len(shifts) // 2])
    described = _describe(ticks, runs, setup, values, peaks[:, len(shifts) // 2])
    return [ValuedRun(id=at, **fields) for at, fields in enumerate(described)]


def warm(match: Match) -> list[ValuedRun]:
    """Loads every kernel, given a second or two of any match in which someone moves."""
    info = match.info
    any_move = Detection(acceleration=0.5, peak_speed=0, min_duration=0.2, cone_length=0)
    fields = {"sport": info.sport, "pitch": info.pitch, "params": Params(), "max_shift": 0.1}
    setup = TimingSetup(**fields, model="ppcf", detection=any_move)
    return value_runs(match.frames, info.players, setup)


def in_parallel(run: Run, start: float = 0, share: float = 1) -> Any:
    """An `each` that uses the worker's cores, and reports progress from `start` over `share`."""

    def each(work: Callable[[Any], Any], batches: list[Any]) -> Iterator[Any]:
        for at, result in enumerate(run.in_threads(work, batches), 1):
            run.report(start + 0.98 * share * at / len(batches))
            yield result

    return each


def _table(runs: list[ValuedRun]) -> pl.DataFrame:
    """What a list is filtered and sorted by, beside each run as JSON."""
    schema = {"player": pl.String, "team": pl.String, "period": pl.Int16}
    schema |= dict.fromkeys(("start", "lost", "v_timing", "v_real", "best_shift"), pl.Float64)
    columns = {name: [getattr(run, name) for run in runs] for name in schema}
    json = pl.Series([run.model_dump_json() for run in runs], dtype=pl.String)
    return pl.DataFrame(columns, schema).with_columns(json=json)


def _run(run: Run, spec: TimingSpec) -> TimingResult:
    match = run.match(spec.match_id)
    frames = matches.frames(run.backend, match)
    runs = value_runs(frames, match.players, spec, spec.named, in_parallel(run))
    run.store([chunks.table_chunk("runs", _table(runs))])
    return TimingResult(**dict(spec), simulated=match.simulated, ball=match.ball, runs=runs)


KIND = Kind(TimingSpec, TimingResult, _run, TimingRequest, _plan)
