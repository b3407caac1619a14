from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from models.domain.actions import action_is, is_pass
from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.detected_events import detect_events, with_detected
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.sports import SPORTS
from testkit.accuracy.event_matching import agreement
from testkit.accuracy.withheld_events import parts
from testkit.data import shared
from testkit.reading import read

PLACES = {
    "Home_1": (0, 0),
    "Home_2": (15, 10),
    "Home_3": (36, 0),
    "Away_1": (51, 9),
    "Away_2": (7.5, 5.6),
    "Away_3": (25, -12),
}


def play(*waypoints, rate=25):
    """Players stand still, and the ball goes straight between (time, player or place)."""
    times = [time for time, _ in waypoints]
    points = np.array([PLACES.get(place, place) for _, place in waypoints], float)
    time = np.arange(times[-1] * rate + 1) / rate
    columns = {"Period": 1, "Time [s]": time, "In Play": 1}
    columns |= {
        f"ball_{axis}": np.interp(time, times, points[:, at]) for at, axis in enumerate("xy")
    }
    for name, place in PLACES.items():
        columns |= {
            f"{name}_{axis}": value + 0 * time for axis, value in zip("xy", place, strict=True)
        }
    match = read(pl.DataFrame(columns).write_csv(), home_direction={1: "+x"})
    return (
        detect_events(match)
        .select("action", "from", "to", "outcome", pl.col("start_time").round())
        .rows()
    )


@pytest.mark.parametrize("rate", [10, 25])
def test_a_one_touch_pass_counts_and_a_ball_that_flies_by_does_not(rate):
    waypoints = [(0, "Home_1"), (2, "Home_1"), (3, "Home_2"), (4, "Home_3"), (6, "Home_3")]
    assert play(*waypoints, rate=rate) == [
        ("pass", "Home_1", "Home_2", "success", 2),
        ("pass", "Home_2", "Home_3", "success", 3),
    ]


def test_an_intercepted_pass_fails_and_the_opponent_recovers():
    assert play((0, "Home_2"), (2, "Home_2"), (3, "Away_3"), (5, "Away_3")) == [
        ("pass", "Home_2", None, "fail", 2),
        ("recovery", "Away_3", None, None, 3),
    ]


@pytest.mark.parametrize(("end", "action"), [((53, 2), "shot"), ((50, 35), "pass")])
def test_only_a_ball_struck_at_the_goal_is_a_shot(end, action):
    assert [row[:2] for row in play((0, "Home_3"), (2, "Home_3"), (3, end))] == [(action, "Home_3")]


@pytest.mark.parametrize("sport", SPORTS)
def test_simulated_passes_are_found_in_every_sport(sport):
    made = simulate(sport, 150, seed=1, rate=25)
    logged = prepare(made, sport, Options(), Quality()).events.filter(is_pass)
    bare = replace(made, events=made.events.clear(), holder=None, possession=None)
    found = agreement(
        logged, detect_events(prepare(bare, sport, Options(), Quality())).filter(is_pass)
    )
    assert found.logged > 25 and found.f1 > 0.8
    completed = found.pairs.filter(outcome="success", outcome_found="success")
    assert (completed["to"] == completed["to_found"]).mean() > 0.9


def test_sent_events_are_never_replaced():
    made = simulate("soccer", 200)
    whole = prepare(made, "soccer", Options(), Quality())
    assert with_detected(whole).events.drop("detected").equals(whole.events)
    shots = whole.events.filter(action_is("shot"))
    mixed = with_detected(replace(whole, events=shots)).events
    assert len(shots) and mixed.filter(action_is("shot")).select(shots.columns).equals(shots)
    assert mixed.filter(is_pass)["detected"].all() and len(mixed.filter(is_pass)) > 30
    assert mixed["id"].is_unique().all()


def test_real_passes_are_found_as_the_manual_says():
    scores = [
        agreement(logged.filter(is_pass), found.filter(is_pass), late).f1
        for _, logged, found, late in parts(shared("data/soccer"))
    ]
    assert (np.array(scores) > [0.9, 0.79, 0.85, 0.88]).all(), scores
