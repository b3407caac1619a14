from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from models.domain.match import Player
from models.domain.options import Options
from models.domain.quality import Quality
from models.forecast import baselines, play, windows
from models.forecast.default import situation
from models.forecast.scores import blocks, score
from models.forecast.windows import Windows
from models.preparation.prepare import prepare
from models.simulation import simulate
from tests.models.forecast.support import signal


@cache
def recording(rate=10, seconds=30):
    return replace(simulate("soccer", seconds, rate=rate), possession=None, holder=None)


def played(source, **changes):
    source = replace(source, **changes)
    return play.from_match(prepare(source, "soccer", Options(home_direction={1: "+x"}), Quality()))


def inputs_until(tracking, moment):
    every = windows.every_window(tracking, 16)
    seen = every[tracking.time[every.moments] <= moment + 1e-9]
    described = situation.describe(seen, players=True)
    return [seen.moments, seen.series("multivariate"), *vars(described).values()]


@pytest.mark.parametrize("tracked", [True, False])
@pytest.mark.parametrize("rate", [10, 12.5, 25])
def test_nothing_after_the_moment_reaches_the_inputs(rate, tracked):
    source, rng = recording(rate), np.random.default_rng(0)
    if not tracked:
        source = replace(source, ball=source.ball * np.nan)
    for moment in rng.integers(80, 280, 4) / 10:
        later = source.time > moment + 1e-9
        spiked = source.positions.copy()
        spiked[np.flatnonzero(later)[0] - 1] += 9  # mended only if the next frame is back in place
        positions, ball = spiked.copy(), source.ball.copy()
        positions[later], ball[later] = -positions[later][:, ::-1], -ball[later]
        events = source.events.filter(pl.col("start_time") <= moment)
        before = inputs_until(played(source, positions=spiked), moment)
        after = inputs_until(played(source, positions=positions, ball=ball, events=events), moment)
        assert len(before[0]) > 20
        for one, other in zip(before, after, strict=True):
            np.testing.assert_array_equal(one, other)


def test_progress_is_towards_the_goal_that_is_attacked():
    source = simulate("soccer", 40, periods=2)
    tracking = play.from_match(prepare(source, "soccer", Options(), Quality()))
    found, signs = windows.examples(tracking, 16), set()
    for at, moment in enumerate(found.moments):
        period = tracking.period[moment]
        frame = 400 * (period - 1) + round(10 * tracking.time[moment])
        sign = 1 if source.possession[frame] == period - 1 else -1
        wanted = sign * (source.ball[frame + 16, 0] - source.ball[frame, 0])
        assert found[at : at + 1].future()[0, -1, 0] == pytest.approx(wanted, abs=1e-3)
        signs.add(sign)
    assert signs == {1, -1}


def test_any_frame_rate_gives_the_same_ticks():
    fast = recording(25)
    tracking = played(fast)
    wanted = np.interp(tracking.time, fast.time, fast.ball[:, 0])
    assert np.nanmedian(np.abs(tracking.ball[:, 0] - wanted)) < 0.02
    np.testing.assert_allclose(np.diff(tracking.time[:-1]), 0.1)


@pytest.mark.parametrize("stoppage", ["gap", "no ball", "out", "frozen", "foul"])
def test_no_window_spans_a_stoppage(stoppage):
    source = recording()
    dead, ball = (source.time >= 14) & (source.time < 16), source.ball.copy()
    if stoppage == "gap":
        kept = {
            name: getattr(source, name)[~dead] for name in ("period", "time", "positions", "ball")
        }
        tracking = played(source, **kept)
    elif stoppage == "foul":
        foul = source.events[:1].with_columns(type=pl.lit("foul"), start_time=14.0, end_time=None)
        events = source.events.filter(~pl.col("start_time").is_between(14, 16))
        events = pl.concat([events, foul], how="vertical_relaxed").sort("start_time")
        tracking = played(source, events=events)
    else:
        ball[dead] = {"no ball": np.nan, "out": (0, 40), "frozen": (50, 33)}[stoppage]
        tracking = played(source, ball=ball)
    times = tracking.time[windows.examples(tracking, 16).moments]
    assert ((times + 1.6 < 14) | (times - 1.5 > 15.95)).all()
    assert times.min() < 5 and times.max() > 25


def test_same_possession_leaves_turnovers_out():
    tracking = played(recording(seconds=60))
    for same, turnovers in ((False, True), (True, False)):
        moments = windows.examples(tracking, 16, same).moments
        teams = tracking.possession[moments[:, None] + np.arange(-15, 17)]
        assert np.ptp(teams, axis=1).any() == turnovers


@pytest.mark.parametrize("fold", range(5))
@pytest.mark.parametrize("horizon", [16, 128])
def test_splits_share_no_frame(horizon, fold):
    split = windows.split(windows.examples(signal(), horizon), fold)
    for one, other in combinations((split.train, split.validation, split.test), 2):
        assert np.abs(one.moments[:, None] - other.moments).min() >= 2 * horizon + windows.GAP
    assert len(split.train) > 2 * len(split.test)


def test_five_matches_are_split_by_match():
    tracking = play.join([signal(200, seed) for seed in range(5)])
    split = windows.split(windows.examples(tracking, 16))
    used = [
        set(tracking.match[part.moments]) for part in (split.train, split.validation, split.test)
    ]
    assert (split.by, used) == ("match", [{0, 1, 2}, {3}, {4}])


def test_a_clip_among_five_matches_is_not_all_of_the_validation():
    tracking = play.join([signal(ticks) for ticks in (1000, 1000, 1000, 45, 1000)])
    split = windows.split(windows.examples(tracking, 16))
    assert split.by == "block" and len(split.validation) > 400


def test_players_are_in_shirt_order_and_a_substitute_takes_the_empty_place():
    players = [Player(id=f"Home_{number}", team="home") for number in (10, 2, 1)]
    assert play.squads(players).tolist() == [[2, 1, 0], [-1, -1, -1]]
    positions = np.zeros((2, 2, 7, 2), np.float32) + np.arange(7, dtype=np.float32)[:, None]
    positions[:, :, [1, 5]] = np.nan
    tracking = play.CausalPlay.of_attack(
        "basketball", *np.zeros((1, 2, 2)), positions, np.ones((2, 2)), 2
    )
    assert tracking.line_ups[1, 0, :, 0].tolist() == [0, 6, 2, 3, 4]


def test_the_baselines():
    wave = np.arange(4000, dtype=np.float32)
    line = Windows(replace(signal(), ball=np.stack([wave / 4, 0 * wave], 1)), 16, np.array([99]))
    past, future = line.past()[..., 0], line.future()[..., 0]
    assert not baselines.apply(baselines.stand_still(16), past).any()
    np.testing.assert_allclose(baselines.apply(baselines.constant_velocity(16), past), future, 1e-5)

    swinging = replace(signal(), ball=np.stack([9 * np.sin(wave / 7), 0 * wave], 1))
    split = windows.split(windows.examples(swinging, 16))
    weights = baselines.linear_regression(split.train, split.validation)
    forecast = baselines.apply(weights, split.test.past()[..., 0])
    np.testing.assert_allclose(forecast, split.test.future()[..., 0], atol=0.01)


def test_the_bootstrap_allows_for_overlapping_windows():
    rng, block = np.random.default_rng(0), blocks(windows.examples(signal(), 16))
    covered = 0
    for _ in range(60):
        errors = np.convolve(rng.normal(size=len(block) + 31), np.full(32, 32**-0.5), "valid")
        found = score(errors, 2 * errors, block)
        covered += found.rmse_interval[0] < 1 < found.rmse_interval[1]
        assert found.gain_interval == pytest.approx((0.5, 0.5))
    assert covered >= 50
