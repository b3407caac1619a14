"""A timing job's runs: listing them, and replaying one at any shift."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import Field

from models.domain.match import BallSource, Frames, nearest
from models.domain.pitch import Grid, Pitch
from models.domain.scenes import Maps
from models.domain.sport import ControlName
from models.domain.types import NOBODY, TEAMS, Direction, Floats, InputError, Team
from models.sports import SPORTS, SportName
from models.timing import scenarios
from models.timing.ticks import RATE, Ticks, count, resample
from models.timing.value import largest_means
from services.analyses.maps.map_setup import MapSetup
from services.analyses.maps.maps import Map, one_map
from services.analyses.timing.timing_job import TimingSpec
from services.analyses.timing.timing_setup import TimingSetup
from services.analyses.timing.valued_runs import NamedRun, ValuedRun, locate
from services.core.errors import NotFoundError
from services.core.json_arrays import Column
from services.jobs.records import Finished
from services.matches import matches
from services.matches.matches import StoredMatch
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Window
from services.storage.paging import Page, Paging

RunOrder = Literal["start", "lost", "v_timing", "v_real", "best_shift"]
Shift = float | Literal["best"]

_LARGEST_FIRST = ("lost", "v_timing", "v_real")
# Enough tracking around a run to find the same throw to the runner as the job did.
_MARGIN = scenarios.LONGEST_FLIGHT / RATE + 2


@dataclass(frozen=True)
class RunPath:
    x: Column
    y: Column


@dataclass(frozen=True)
class Track:
    id: str
    team: Team
    x: Column
    y: Column
    vx: Column
    vy: Column


@dataclass(frozen=True)
class Omega:
    """A disc, of which only the part on the pitch counts. Null where there is none."""

    x: Column
    y: Column
    radius: Column


@dataclass(frozen=True)
class Scenario:
    """Columns have a value for each of `time`, which is the same for every shift of a run."""

    job_id: str
    run: ValuedRun
    sport: SportName
    model: ControlName
    pitch: Pitch
    direction: Annotated[Direction, Field(description="where the runner's team is going")]
    shift: float
    start: Annotated[float, Field(description="of the shifted run")]
    end: float
    v_scenario: float
    time: Column
    v_frame: Column
    omega: Omega
    ball_track: RunPath
    holder: list[str | None]
    players: list[Track]
    simulated: bool
    ball: BallSource


def _table(backend: Backend, job: Finished) -> pl.DataFrame:
    with backend.read() as db:
        return chunks.read_table(db, job.id, "runs")


def list_page(
    backend: Backend,
    match: StoredMatch,
    job: Finished,
    paging: Paging,
    order: RunOrder,
    players: list[str] | None,
    **equal: str | int | None,
) -> Page[ValuedRun]:
    """`equal` filters by column."""
    table = _table(backend, job).filter(True, **{k: v for k, v in equal.items() if v is not None})
    if players:
        if unknown := sorted(set(players) - {player.id for player in match.players}):
            raise InputError(f"player: there is no player {unknown[0][:60]!r}")
        table = table.filter(pl.col("player").is_in(players))
    table = table.sort("period", "start", maintain_order=True)
    if order != "start":
        largest_first = order in _LARGEST_FIRST
        table = table.sort(order, descending=largest_first, nulls_last=True, maintain_order=True)
    shown = table["json"].slice(paging.offset, paging.limit)
    return paging.page([ValuedRun.model_validate_json(run) for run in shown], len(table))


def get(backend: Backend, job: Finished, run_id: int) -> ValuedRun:
    runs = _table(backend, job)["json"]
    if not 0 <= run_id < len(runs):
        raise NotFoundError(f"job {job.id} has no run {run_id}; it has {len(runs)}, from 0")
    return ValuedRun.model_validate_json(runs[run_id])


@dataclass(frozen=True)
class Replay:
    """One run at one shift, as frames at 10 Hz."""

    match: StoredMatch
    job_id: str
    spec: TimingSpec
    run: ValuedRun
    shift: float
    frames: Frames

    @property
    def map_setup(self) -> MapSetup:
        grid = Grid.over(self.spec.pitch, SPORTS[self.spec.sport].grid)
        fields = {name: getattr(self.spec, name) for name in ("sport", "model", "pitch", "params")}
        return MapSetup(**fields, grid=grid)

    def maps(self) -> Maps:
        """For every frame, on `map_setup.grid`. A frame with no ball or no possession is NaN."""
        playable = self.frames.playable(self.match.players)
        found = self.map_setup.compute(self.frames[playable].scenes(self.match.players))

        def every_frame(values: Floats) -> Floats:
            padded = np.full((len(playable), *values.shape[1:]), np.nan, np.float32)
            padded[playable] = values
            return padded

        parts = found.values, found.team_value, found.share, found.at_position
        return Maps(*map(every_frame, parts))

    def map_at(self, time: float) -> Map:
        """At the nearest frame that has one."""
        frames = self.frames[self.frames.playable(self.match.players)]
        frame, setup = frames[nearest(frames.time, np.array([time]))], self.map_setup
        return one_map(
            setup,
            setup.compute(frame.scenes(self.match.players)),
            self.match.players,
            TEAMS[frame.possession[0]],
            period=self.run.period,
            time=frame.time[0],
            job_id=self.job_id,
            simulated=self.match.simulated,
            ball=self.match.ball,
        )

    def scenario(self) -> Scenario:
        frames, players, run = self.frames, self.match.players, self.run
        runner = np.full(len(frames), [player.id for player in players].index(run.player))
        omega, values = self.spec.valuer.frames(frames, players, runner)
        start, end = (round(time + self.shift, 1) for time in (run.start, run.end))
        during = values[(frames.time >= start) & (frames.time <= end)]
        value = largest_means(during, np.array([len(during)]), count(self.spec.window))[0]
        seen = ~np.isnan(frames.positions[..., :1])
        state = np.concatenate([frames.positions, np.where(seen, frames.velocities, np.nan)], 2)
        toward_plus_x = (frames.home_direction[0] > 0) == (run.team == "home")
        return Scenario(
            job_id=self.job_id,
            run=run,
            sport=self.spec.sport,
            model=self.spec.model,
            pitch=self.spec.pitch,
            direction="+x" if toward_plus_x else "-x",
            shift=self.shift,
            start=start,
            end=end,
            v_scenario=round(float(value), 5),
            time=frames.time,
            v_frame=values.round(5),
            omega=Omega(*_columns(omega)),
            ball_track=RunPath(*_columns(frames.ball)),
            holder=[None if at == NOBODY else players[at].id for at in frames.holder],
            players=[
                Track(player.id, player.team, *_columns(state[:, at]))
                for at, player in enumerate(players)
                if seen[:, at].any()
            ],
            simulated=self.match.simulated,
            ball=self.match.ball,
        )


def _columns(rows: Floats) -> Floats:
    return np.ascontiguousarray(rows.T).round(3)


def replay(
    backend: Backend, match: StoredMatch, job: Finished, run_id: int, shift: Shift
) -> Replay:
    spec, run = TimingSpec.model_validate_json(job.spec), get(backend, job, run_id)
    wanted = run.best_shift if shift == "best" else shift
    valued = [one.shift for one in run.v_scenario]
    if not (same := [one for one in valued if abs(one - wanted) < 1e-4]):
        raise InputError(
            f"shift: run {run_id} has scenarios from {valued[0]:g} to {valued[-1]:g} s, in steps "
            f"of {spec.shift_step:g} s, and none at {wanted:g} s"
        )
    margin = 2 * spec.max_shift + _MARGIN
    window = Window(run.period, run.start - margin, run.end + margin)
    ticks = resample(matches.frames(backend, match, window), match.players)
    return Replay(match, job.id, spec, run, same[0], shifted(ticks, spec, run, same[0]))


def shifted(ticks: Ticks, spec: TimingSetup, run: ValuedRun, shift: float) -> Frames:
    """From the earliest start of any of the run's scenarios to the latest end."""
    named = NamedRun(player=run.player, period=run.period, start=run.start, end=run.end)
    runs = spec.set_up(ticks, locate(ticks, [named], spec.detection))
    rows = np.arange(runs.first[0], min(runs.last[0], runs.end[0] + count(spec.max_shift)) + 1)
    by = np.full_like(rows, count(shift))
    return scenarios.play(ticks, runs, np.zeros_like(rows), by, rows)
