"""A match's runs: finding them, describing them, and valuing them by threat and by timing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from models.domain.actions import action_is, is_goal
from models.domain.match import Match, period_slices, team_indices
from models.domain.types import NOBODY, TEAMS, InputError, Ints, Mapper
from models.preparation.detected_events import knows_shots, with_detected
from models.timing.detection import detect
from models.timing.replies import Defence
from models.timing.run_threat import threats
from models.timing.run_types import run_types
from models.timing.scenarios import Runs
from models.timing.setup import TimingSetup
from models.timing.ticks import RATE, Ticks, resample
from models.timing.valued_runs import NamedRun, Run, ValuedRun, locate, runs_table
from models.timing.verdicts import timings

RUNS_AT_ONCE = 80
PATH_STEP = RATE // 2  # ticks
FOUND_WITHIN = RATE  # ticks after its end by which a pass to the run must leave
SHOT_WITHIN = 10.0  # s after its end


@dataclass(frozen=True)
class MatchRuns:
    """The runs are in order of time, or as they were named."""

    runs: Sequence[Run]
    defence: Defence | None = None  # It is needed to replay them.
    lacks: str | None = None  # This says in plain words why they have no values.

    @property
    def valued(self) -> list[ValuedRun]:
        return [run for run in self.runs if isinstance(run, ValuedRun)]

    def table(self) -> pl.DataFrame:
        return runs_table(self.runs)


def _lacks(ticks: Ticks) -> str | None:
    frames = ticks.frames
    if frames.playable(ticks.players).any():
        return None
    tracked = ~np.isnan(frames.positions[..., 0]).all(0)
    both = len(set(team_indices(ticks.players)[tracked])) == len(TEAMS)
    has_ball = not np.isnan(frames.ball).all()
    needs = ([] if both else ["the opponents' tracking"]) + ([] if has_ball else ["the ball"])
    return (
        f"Runs have types but no threat or timing, which need {' and '.join(needs) or 'possession'}"
        + ("." if has_ball else ". With no ball, runs made while defending are listed too.")
    )


def _described(match: Match, ticks: Ticks, runs: Runs, setup: TimingSetup) -> Iterator[Any]:
    """Yield the fields that need no opponents."""
    frames = ticks.frames
    match = with_detected(match)
    known = knows_shots(match)
    shots = match.events.filter(action_is("shot") | is_goal).select("team", "period", "start_time")
    shot_rows = shots.drop_nulls().rows()
    found = (runs.thrower != NOBODY) & (runs.release <= runs.end + FOUND_WITHIN)
    for at, kind in enumerate(run_types(ticks, runs, setup.valuer.sport)):
        player, rows = runs.player[at], slice(runs.start[at], runs.end[at] + 1)
        track = frames.positions[rows, player].astype(float)
        team, period = ticks.players[player].team, int(frames.period[rows.start])
        start, end = float(frames.time[rows.start]), float(frames.time[rows.stop - 1])
        shot = any(
            own == team and within == period and start <= time <= end + SHOT_WITHIN
            for own, within, time in shot_rows
        )
        points = [*track[:-1:PATH_STEP].round(2).tolist(), track[-1].round(2).tolist()]
        yield {
            "player": ticks.players[player].id,
            "team": team,
            "period": period,
            "start": start,
            "end": end,
            "type": kind,
            "set_piece": bool(frames.set_piece[rows.start]),
            "distance": round(float(np.hypot(*(track[1:] - track[:-1]).T).sum()), 1),
            "top_speed": round(float(np.hypot(*frames.velocities[rows, player].T).max()), 2),
            "found": None if np.isnan(frames.ball[rows.start, 0]) else bool(found[at]),
            "led_to_shot": shot if shot or known else None,
            "path": [{"x": x, "y": y} for x, y in points],
        }


def _check_tracked(ticks: Ticks, runs: Runs, broken: Ints) -> None:
    for at in broken[:1]:
        who = ticks.players[runs.player[at]].id
        raise InputError(f"runs.{at}: the track of {who!r} or the ball breaks off in it")


def _check_attacking(ticks: Ticks, runs: Runs) -> None:
    for at, (player, start, end) in enumerate(zip(runs.player, runs.start, runs.end, strict=True)):
        who = ticks.players[player]
        if (ticks.frames.possession[start : end + 1] != TEAMS.index(who.team)).all():
            raise InputError(f"runs.{at}: the team of {who.id!r} does not have the ball")


def _batches(ticks: Ticks, runs: Runs) -> list[Ints]:
    """A batch keeps to one period, where it has the fewest players, and to runs of like length."""
    periods = ticks.frames.period[runs.start]
    order = np.lexsort((runs.end - runs.start, periods))
    return [
        batch
        for _, own in period_slices(periods[order])
        for batch in np.array_split(order[own], -(-len(order[own]) // RUNS_AT_ONCE))
    ]


def match_runs(
    match: Match,
    setup: TimingSetup | None = None,
    named: list[NamedRun] | None = None,
    each: Mapper = map,
) -> MatchRuns:
    """Give the detected runs, or the named ones. `each` maps over batches."""
    setup = setup or TimingSetup.default(match.info)
    ticks = resample(match.frames, match.info.players)
    lacks = _lacks(ticks)
    spans = locate(ticks, named, setup.detection) if named else detect(ticks, setup.detection)
    if not len(spans.start):
        return MatchRuns([], lacks=lacks)
    runs = setup.set_up(ticks, spans)
    if named:
        _check_tracked(ticks, runs, np.flatnonzero(runs.end > runs.last))
    described = list(_described(match, ticks, runs, setup))
    if lacks:
        return MatchRuns([Run(id=at, **own) for at, own in enumerate(described)], lacks=lacks)
    if named:
        _check_attacking(ticks, runs)
    defence = Defence.learn(ticks, setup.valuer.sport)

    def value(batch: Ints) -> list[dict[str, Any] | None]:
        some = runs.take(batch)
        both = timings(ticks, some, setup, defence), threats(ticks, some, setup, defence)
        return [timing and timing | threat for timing, threat in zip(*both, strict=True)]

    batches = _batches(ticks, runs)
    done = [fields for batch in each(value, batches) for fields in batch]
    values = [done[at] for at in np.argsort(np.concatenate(batches))]
    if named:
        _check_tracked(ticks, runs, np.flatnonzero([own is None for own in values]))
    whole = [facts | own for facts, own in zip(described, values, strict=True) if own]
    return MatchRuns([ValuedRun(id=at, **own) for at, own in enumerate(whole)], defence)
