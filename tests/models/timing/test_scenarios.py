from functools import cache

import numpy as np
import pytest

from models.domain.options import Options
from models.domain.quality import Quality
from models.domain.types import NOBODY
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.sports import SPORTS
from models.timing import scenarios
from models.timing.detection import detect
from models.timing.ticks import resample
from testkit.reading import read
from tests.plays import gap_play

SHIFTS = np.arange(-10, 11)


def runs_of(match, move_defender=False):
    ticks = resample(match.frames, match.info.players)
    spans = detect(ticks, SPORTS[match.info.sport].detection)
    return ticks, scenarios.set_up(ticks, spans, 10, move_defender)


@cache
def simulated(sport):
    return prepare(simulate(sport, 40, seed=3), sport, Options(), Quality())


def replay(ticks, runs, run, shift):
    rows = np.arange(runs.first[run], min(runs.last[run] + min(shift, 0), runs.end[run] + 10) + 1)
    each = np.ones_like(rows)
    return rows, scenarios.play(ticks, runs, run * each, shift * each, rows)


def every_scenario(sport, move_defender=False):
    ticks, runs = runs_of(simulated(sport), move_defender)
    possible = np.argwhere(scenarios.possible(runs, SHIFTS))
    assert len(possible) > 40
    for run, column in possible[:: len(possible) // 40]:
        yield ticks, runs, run, SHIFTS[column], *replay(ticks, runs, run, SHIFTS[column])


@pytest.mark.parametrize("sport", SPORTS)
def test_a_shift_of_zero_reproduces_the_play(sport):
    ticks, runs = runs_of(simulated(sport), move_defender=True)
    assert len(runs.start)
    for run in range(len(runs.start)):
        rows, frames = replay(ticks, runs, run, 0)
        assert np.array_equal(frames.positions, ticks.frames.positions[rows])
        assert np.array_equal(frames.velocities, ticks.frames.velocities[rows])
        unthrown = (runs.thrower[run] == NOBODY) | (rows < runs.release[run])
        assert np.array_equal(frames.ball[unthrown], ticks.frames.ball[rows[unthrown]])


@pytest.mark.parametrize("sport", SPORTS)
@pytest.mark.parametrize("move_defender", [False, True])
def test_nobody_else_moves_and_tracks_stay_continuous(sport, move_defender):
    def longest_step(positions):
        return np.linalg.norm(np.diff(positions, axis=0), axis=2).max(0)

    for ticks, runs, run, shift, rows, frames in every_scenario(sport, move_defender):
        real = ticks.frames.positions
        moved = np.flatnonzero((frames.positions != real[rows]).any((0, 2)))
        shifted = {runs.player[run], runs.defender[run]} - {NOBODY}
        assert len(shifted) == 1 + move_defender
        assert set(moved) == (shifted if shift else set())
        real_steps = longest_step(real[runs.first[run] : runs.last[run] + 1])
        assert (longest_step(frames.positions) <= real_steps + 1e-4).all()


def test_the_shifted_run_is_the_real_one_translated():
    for ticks, runs, run, shift, rows, frames in every_scenario("ultimate"):
        player, start, end = runs.player[run], runs.start[run], runs.end[run]
        real = ticks.frames.positions[:, player]
        during = frames.positions[(rows >= start + shift) & (rows <= end + shift), player]
        before = max(start - 10, runs.first[run])
        pace = (real[start] - real[before]) / max(start - before, 1)
        if before < start:
            origin = real[start + shift] if shift < 0 else real[start] + pace * shift
            assert during == pytest.approx(real[start : end + 1] - real[start] + origin, abs=1e-4)


@pytest.mark.parametrize("shift", [-7, 0, 10])
def test_a_pass_to_the_runner_is_never_made(shift):
    ticks, runs = runs_of(read(gap_play(catch=6.5)))
    assert (runs.thrower.tolist(), runs.release.tolist()) == ([0], [60])
    rows, frames = replay(ticks, runs, 0, shift)
    assert (ticks.frames.holder[rows] == 1).any()
    assert (frames.holder == 0).all()
    assert frames.ball == pytest.approx(frames.positions[:, 0], abs=1e-4)


def test_a_shift_that_leaves_the_data_is_not_possible():
    _, runs = runs_of(read(gap_play(seconds=8)))
    assert SHIFTS[scenarios.possible(runs, SHIFTS)[0]].max() == 80 - runs.end[0] < 10


def test_nothing_is_interpolated_across_a_gap():
    match = read(gap_play(rate=25))
    time = match.frames.time
    ticks = resample(match.frames[(time < 2.03) | (time > 3.03)], match.info.players)
    assert ticks.frames.time[19:23].tolist() == [1.9, 2.0, 3.1, 3.2]
    assert np.flatnonzero(~ticks.joined).tolist() == [0, 21]
