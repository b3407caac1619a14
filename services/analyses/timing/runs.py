"""A timing job's runs: listing them, and replaying one at any shift."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import Field

from models.domain.match import BallSource, nearest
from models.domain.pitch import Pitch
from models.domain.sport import ControlName
from models.domain.types import NOBODY, Direction, Floats, InputError, Team
from models.sports import SportName
from models.timing import scenarios
from models.timing.replay import Replay, shifted
from models.timing.ticks import RATE, resample
from models.timing.valued_runs import ValuedRun
from services.analyses.timing.timing_job import TimingSpec
from services.core.choices import RequestChoices
from services.core.errors import NotFoundError
from services.core.json_arrays import Column
from services.jobs.records import Finished
from services.matches import matches
from services.matches.matches import StoredMatch
from services.rendering.map_json import Map, frame_map
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Window
from services.storage.paging import Page, Paging

RunOrder = Literal["start", "lost", "v_timing", "v_real", "best_shift"]
Shift = float | Literal["best"]

_LARGEST_FIRST = ("lost", "v_timing", "v_real")
# This much tracking around a run is enough to find the same throw to the runner as the job did.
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
    """Ω is a disc, of which only the part on the pitch counts. It is null where there is none."""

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
    choices: RequestChoices = None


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


def map_at(match: StoredMatch, job_id: str, replay: Replay, time: float) -> Map:
    """Give the map of the nearest frame that has one."""
    frames = replay.playable
    frame = frames[nearest(frames.time, np.array([time]))]
    return frame_map(replay.map_setup, match, frame, job_id)


def scenario(match: StoredMatch, job_id: str, replay: Replay) -> Scenario:
    frames = replay.frames
    players = replay.players
    omega, v_frame = replay.omega_and_v_frame
    seen = ~np.isnan(frames.positions[..., :1])
    state = np.concatenate([frames.positions, np.where(seen, frames.velocities, np.nan)], 2)
    toward_plus_x = (frames.home_direction[0] > 0) == (replay.run.team == "home")
    return Scenario(
        job_id=job_id,
        run=replay.run,
        sport=replay.setup.sport,
        model=replay.setup.model,
        pitch=replay.setup.pitch,
        direction="+x" if toward_plus_x else "-x",
        shift=replay.shift,
        start=replay.start,
        end=replay.end,
        v_scenario=replay.v_scenario,
        time=frames.time,
        v_frame=v_frame.round(5),
        omega=Omega(*_columns(omega)),
        ball_track=RunPath(*_columns(frames.ball)),
        holder=[None if at == NOBODY else players[at].id for at in frames.holder],
        players=[
            Track(player.id, player.team, *_columns(state[:, at]))
            for at, player in enumerate(players)
            if seen[:, at].any()
        ],
        simulated=match.simulated,
        ball=match.ball,
    )


def _columns(rows: Floats) -> Floats:
    return np.ascontiguousarray(rows.T).round(3)


def replay(
    backend: Backend, match: StoredMatch, job: Finished, run_id: int, shift: Shift
) -> Replay:
    spec = TimingSpec.model_validate_json(job.spec)
    run = get(backend, job, run_id)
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
    return Replay(match.players, spec, run, same[0], shifted(ticks, spec, run, same[0]))
