import numpy as np
import pytest

from models.domain.match import team_indices
from models.motion import reply
from models.sports import SPORTS
from models.timing import replies, scenarios
from models.timing.replies import Defence
from models.timing.ticks import resample
from testkit.accuracy.reply_trials import cross_validated, errors
from testkit.data import shared
from testkit.datasets import koeln
from testkit.reading import read
from tests.models.timing.test_scenarios import runs_of, simulated
from tests.plays import gap_play


def played(ticks, runs, run, shift, defence):
    rows = np.arange(runs.first[run], runs.end[run] + 1)
    each = np.ones_like(rows)
    return rows, scenarios.play(ticks, runs, run * each, shift * each, rows, defence)


@pytest.mark.parametrize("sport", SPORTS)
def test_only_defenders_reply_smoothly_and_not_before_the_run_changes(sport):
    ticks, runs = runs_of(simulated(sport))
    defence, teams = Defence.learn(ticks, SPORTS[sport]), team_indices(ticks.players)
    shifts = np.array([-8, 0, 6, scenarios.NEVER])
    for run, column in np.argwhere(scenarios.possible(runs, shifts))[:24]:
        shift = shifts[column]
        rows, frames = played(ticks, runs, run, shift, defence)
        _, frozen = played(ticks, runs, run, shift, None)
        moved = frames.positions - frozen.positions
        assert moved.any() == (shift != 0)
        assert not moved[:, teams == teams[runs.player[run]]].any()
        assert not moved[rows <= runs.start[run] + min(shift, 0)].any()
        faster = frames.velocities - frozen.velocities
        assert np.diff(moved, axis=0) * 10 == pytest.approx((faster[1:] + faster[:-1]) / 2, abs=0.3)


def test_the_defenders_beside_a_run_that_is_never_made_hang_back_with_the_runner():
    ticks, runs = runs_of(read(gap_play()))
    defence = Defence(SPORTS["soccer"], replies.starting_weights("soccer"))
    rows, frames = played(ticks, runs, 0, scenarios.NEVER, defence)
    behind = (ticks.frames.positions[rows[-1]] - frames.positions[-1])[:, 1]
    by_id = dict(zip((player.id for player in ticks.players), behind, strict=True))
    assert by_id["Home_2"] > 15
    assert by_id["Home_2"] > max(by_id["Away_1"], by_id["Away_2"]) > 2


def test_a_match_teaches_its_own_way_of_defending():
    match, sport = simulated("basketball"), SPORTS["basketball"]
    ticks = resample(match.frames, match.info.players)
    first, _, last = np.array_split(replies.live_origins(ticks), [55, 67])
    start = replies.starting_weights("basketball")
    learnt = reply.fit(*replies.examples(ticks, sport, first), start)
    held = replies.examples(ticks, sport, last)
    assert errors(*held, learnt)[0].mean() < 0.9 * errors(*held, start)[0].mean()


def test_too_little_play_leaves_the_starting_weights():
    match = read(gap_play(seconds=3))
    defence = Defence.learn(resample(match.frames, match.info.players), SPORTS["soccer"])
    assert np.array_equal(defence.weights, replies.starting_weights("soccer"))


def test_held_out_the_reply_has_about_half_the_error_of_constant_velocity():
    found, _ = cross_validated(koeln.match(shared("data/soccer/koeln-bayern-20min")))
    ours, steady = found.mean(1)
    assert ours < 0.55 * steady
