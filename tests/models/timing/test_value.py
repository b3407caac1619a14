import numpy as np
import pytest

from models.domain.options import Options
from models.domain.params import Params
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.space.map_models import MAP_MODELS
from models.sports import SPORTS
from models.timing import omega
from models.timing.match_runs import match_runs
from models.timing.setup import TimingSetup
from models.timing.summaries import Habit, VerdictCounts
from models.timing.ticks import resample
from models.timing.value import CONTROLS, Valuer, best_timing, largest_means
from services.analyses.warm_up import warm_timing
from testkit.reading import read
from tests.models.timing.test_scenarios import simulated
from tests.plays import PARAMS, gap_play


def valued(file, **params):
    match = read(file)
    setup = TimingSetup(
        sport="soccer",
        model="ppcf",
        pitch=match.info.pitch,
        params=Params(**params),
        detection=SPORTS["soccer"].detection,
        defenders="frozen",
    )
    [run] = match_runs(match, setup).runs
    return run


@pytest.mark.parametrize("delay", [-0.3, 0, 0.5, 0.8])
def test_a_play_with_a_known_best_delay_gives_that_delay(delay):
    run = valued(gap_play(delay), **PARAMS)
    assert run.best_shift == delay
    assert (run.v_timing > 0) == (delay == 0)
    assert run.lost == pytest.approx(max(-run.v_timing, 0), abs=2e-5)


@pytest.mark.parametrize("params", [PARAMS, {"offside": False}])
@pytest.mark.parametrize("rate", [15, 25])
def test_copies_at_other_frame_rates_agree(params, rate):
    slow, fast = (valued(gap_play(rate=each), **params) for each in (10, rate))
    assert (fast.start, fast.end) == pytest.approx((slow.start, slow.end), abs=0.11)
    assert fast.best_shift == slow.best_shift
    values = [[scenario.value for scenario in run.v_scenario] for run in (slow, fast)]
    assert len(values[0]) == 21
    assert values[1] == pytest.approx(values[0], abs=0.01)


def test_players_who_never_appear_change_nothing():
    header, *rows = gap_play().splitlines()
    with_bench = [f"{header},Home_0_x,Home_0_y,Away_0_x,Away_0_y", *(f"{row},,,," for row in rows)]
    quick = {"max_speed": 9}
    plain = valued(gap_play(), **PARAMS, players={"Home_2": quick})
    benched = valued("\n".join(with_bench), **PARAMS, players={"Home_2": quick, "Away_0": quick})
    assert benched == plain != valued(gap_play(), **PARAMS)


@pytest.mark.parametrize("seed", range(5))
def test_the_runner_and_the_ball_reach_omega_together(seed):
    position, velocity, ball = np.random.default_rng(seed).normal(0, 5, (3, 200, 2)).astype("f4")
    region = omega.meeting(position, velocity, ball, 6.0)
    speed, met = np.linalg.norm(velocity, axis=1), ~np.isnan(region[:, 0])
    flight = np.linalg.norm(region[:, :2] - ball, axis=1) / 6
    assert region[met, :2] == pytest.approx((position + velocity * flight[:, None])[met], rel=1e-2)
    assert region[met, 2] == pytest.approx(np.maximum(speed * flight / 2, 1)[met], rel=1e-2)
    assert met[speed < 6].all()
    assert not met[(speed > 6) & (((position - ball) * velocity).sum(1) > 0)].any()


@pytest.mark.parametrize(
    ("name", "model"),
    [*((name, "ppcf") for name in SPORTS), ("ultimate", "wuppcf"), ("soccer", "pbcf")],
)
def test_v_frame_is_the_mean_over_the_part_of_omega_on_the_pitch(name, model):
    rng, match, sport = np.random.default_rng(0), simulated(name), SPORTS[name]
    players, half = match.info.players, np.array([sport.pitch.length, sport.pitch.width]) / 2
    ticks = resample(match.frames, players).frames
    frames = ticks[rng.choice(np.flatnonzero(ticks.playable(players)), 40)]
    runner = frames.possession * sport.team_size + rng.integers(sport.team_size, size=40)
    frames.velocities[np.arange(40), runner] = rng.normal(0, 4, (40, 2))
    region, values = Valuer(CONTROLS[model], sport, sport.params).frames(frames, players, runner)

    square = np.mgrid[-1:1:120j, -1:1:120j].reshape(2, -1).T
    disc, cut = square[np.linalg.norm(square, axis=1) <= 1], 0
    for at, (x, y, radius) in enumerate(region):
        points = (x, y) + radius * disc
        points = points[(np.abs(points) <= half).all(1)].astype(np.float32)
        if np.isnan(radius):
            assert values[at] == 0
        elif len(points) > 1000:
            scene = frames[at : at + 1].scenes(players)
            maps = MAP_MODELS[model](scene, points, sport, sport.params)
            assert values[at] == pytest.approx(maps.share[0, runner[at]], abs=0.01)
            cut += len(points) < len(disc)
    assert cut


def test_a_runner_who_stays_off_the_pitch_meets_no_ball():
    runner = np.array([(0, 34.5), (0, 34.5), (0, 33), (0, 33)], np.float32)
    region = np.array([(5, 34.5, 2), (5, 33, 2), (5, 35, 2), (5, 37, 2)], np.float32)
    assert omega.in_play(region, runner, SPORTS["soccer"].pitch).tolist() == [0, 1, 1, 0]


def test_warming_up_goes_all_the_way_to_a_valued_run():
    assert warm_timing(prepare(simulate("soccer", 2), "soccer", Options(), Quality()))


def test_v_scenario_is_the_largest_moving_average():
    values = np.array([0, 1, 0.5, 0, 0.2, 0.4, 1, np.nan, 0, 0, 0], np.float32)
    best = largest_means(values, np.array([4, 6, 11]), 3)
    assert best == pytest.approx([0.5, 0.3, np.nan], nan_ok=True)


def test_v_timing_compares_the_real_run_with_the_best_other():
    rows = [[0.2, 0.3, 0.7], [0.1, 0.6, 0.4], [0, 0, 0], [np.nan, 0.5, np.nan]]
    timing, best = best_timing(np.array(rows, np.float32), np.array([-1, 0, 1]))
    assert timing == pytest.approx([-0.4, 0.2, 0, np.nan], nan_ok=True)
    assert best.tolist() == [2, 1, 1, 1]


def habit_of(shifts):
    verdicts = ["early" if by > 0 else "late" if by < 0 else "on_time" for by in shifts]
    return Habit.of(shifts, VerdictCounts.count(verdicts), 1)


@pytest.mark.parametrize(
    ("shifts", "tendency"),
    [([], "unclear"), ([1.0] * 5, "unclear"), ([1.0] * 6, "early"), ([-0.5] * 9 + [1], "late")],
)
def test_a_habit_needs_enough_runs(shifts, tendency):
    assert habit_of(shifts).tendency == tendency


def test_a_habits_intervals_are_scipys():
    from scipy import stats

    shifts = [0.3, 0.5, -0.2, 0, 0.9, 0.1, 0.4]
    habit = habit_of(shifts)
    means, shares = stats.ttest_1samp(shifts, 0), stats.binomtest(5, 6)
    assert habit.mean_best_shift_interval == pytest.approx(means.confidence_interval(), abs=1e-3)
    assert habit.early_share_interval == pytest.approx(shares.proportion_ci(), abs=1e-3)
