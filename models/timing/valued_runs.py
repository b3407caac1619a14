"""Finding a match's runs and valuing their scenarios."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from models.domain.match import Frames, Player, period_slices
from models.domain.options import Period
from models.domain.params import Detection
from models.domain.types import NOBODY, TEAMS, Floats, InputError, Label, Mapper, Schema, Team
from models.timing import ticks as clock
from models.timing.detection import Spans, detect, ends_of
from models.timing.scenarios import Runs
from models.timing.setup import TimingSetup
from models.timing.ticks import RATE, Ticks, count
from models.timing.value import verdicts

FRAMES_AT_ONCE = 8000  # This many hide NumPy's overhead, and still fit in the cache.

PeriodTime = Annotated[float, Field(ge=-1e9, le=1e9)]


class NamedRun(Schema):
    player: Label
    period: Period = 1
    start: PeriodTime = Field(description="s since the period began")
    end: PeriodTime | None = Field(default=None, description="found from the track, if left out")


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


def locate(ticks: Ticks, named: list[NamedRun], rules: Detection) -> Spans:
    ids = [player.id for player in ticks.players]
    frames = ticks.frames
    found = []
    for at, run in enumerate(named):
        player = ids.index(run.player)
        row = ticks.row(run.period, run.start)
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
    frames = ticks.frames
    shifts = (setup.shifts / RATE).tolist()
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
    each: Mapper = map,
) -> list[ValuedRun]:
    """Value the detected runs in order of time, or the named ones. `each` maps over batches."""
    ticks = clock.resample(frames, players)
    shifts = setup.shifts
    valuer = setup.valuer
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
