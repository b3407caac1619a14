from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from testkit.accuracy.event_errors import annotated_errors
from testkit.data import shared

PLACES = ["start_x", "start_y", "end_x", "end_y"]


@cache
def truth(sport="soccer", seed=0, rate=25):
    return simulate(sport, 90, seed=seed, rate=rate, periods=2)


def prepared(events, recording=None, sport="soccer", **options):
    recording = replace(recording or truth(), events=events, holder=None, possession=None)
    return prepare(recording, sport, Options(**options), Quality())


def logged(events, late):
    """As a provider gives them: late, and with no ends."""
    return events.with_columns(pl.col("start_time") + late).with_columns(
        pl.col("start_time").cum_max().over("period"),
        end_time=pl.lit(None, pl.Float64),
        to=pl.lit(None, pl.String),
    )


def errors(match, recording=None, column="start_time"):
    true = (recording or truth()).events
    return (match.events[column] - true[column]).filter(true["type"] == "pass").abs()


def test_real_events_and_receptions_come_within_a_frame_or_so():
    found = annotated_errors(shared("data/soccer/koeln-bayern-4min"))
    assert found["as given"].mean() > 20
    for name in ("events", "receptions"):
        assert np.median(found[name]) <= 1 and found[name].mean() <= 3
    assert (len(found["events"]), len(found["receptions"]) >= 50) == (67, True)


@pytest.mark.parametrize(
    ("sport", "seed", "rate"),
    [("soccer", 0, 25), ("soccer", 1, 10), ("basketball", 2, 25), ("ultimate", 3, 15)],
)
def test_late_and_uneven_times_are_mended_and_the_originals_kept(sport, seed, rate):
    recording = truth(sport, seed, rate)
    late = np.random.default_rng(seed).normal(1, 0.4, len(recording.events))
    sent = logged(recording.events, late)
    match = prepared(sent, recording, sport)
    assert errors(match, recording).quantile(0.8) <= 1.01 / rate
    assert errors(match, recording, "end_time").quantile(0.8) <= 1.01 / rate
    assert match.events["original_start_time"].equals(sent["start_time"])
    assert match.events.equals(match.events.sort("period", "start_time", maintain_order=True))
    named = recording.events["to"].is_not_null()
    assert (match.events["to"].eq_missing(recording.events["to"])).filter(named).mean() > 0.9
    assert match.events["to_inferred"].equals(match.events["to"].is_not_null())


def test_exact_times_stay_exact():
    assert errors(prepared(truth().events)).max() == 0


@pytest.mark.parametrize("late", [-40, 17, 3 * 86_400, 1.7e9])
def test_a_clock_that_is_far_out_is_found(late):
    match = prepared(logged(truth().events, late))
    assert errors(match).quantile(0.9) <= 0.041
    assert match.info.quality.root["event_clock"].count == 2


def test_days_are_taken_off_even_a_few_events():
    sent = logged(truth().events[8:11], 1 - 2 * 86_400)
    moved = prepared(sent).events["start_time"] - truth().events[8:11]["start_time"]
    assert moved.abs().max() <= 0.041


def test_it_can_be_turned_off():
    sent = logged(truth().events, 1)
    match = prepared(sent, synchronise=False)
    assert match.events["start_time"].equals(sent["start_time"])
    assert "synchronised" not in match.info.quality.root


def test_an_event_that_names_only_its_team_is_found():
    sent = logged(truth().events, 0.6).with_columns(pl.lit(None, pl.String).alias("from"))
    assert errors(prepared(sent)).median() <= 0.041


def test_an_event_with_no_touch_moves_with_its_neighbours():
    card = truth().events[10].with_columns(type=pl.lit("card"))
    sent = logged(pl.concat([truth().events[:11], card, truth().events[11:]]), 1)
    assert prepared(sent).events["start_time"][11] == pytest.approx(card["start_time"][0], abs=0.05)


def test_another_matchs_events_are_reported_and_do_not_decide_possession():
    other = truth(seed=1, rate=10).events
    match, alone = prepared(other), prepared(other.clear())
    assert "another match's" in match.info.quality.root["event_fit"].detail
    assert match.events["start_time"].equals(other["start_time"])
    assert np.array_equal(match.frames.possession, alone.frames.possession)


ATTACKS_MINUS_X = (pl.col("team") == "home") == (pl.col("period") == 2)


@pytest.mark.parametrize("ball", [True, False])
@pytest.mark.parametrize(
    ("turned", "mirrored"), [(ATTACKS_MINUS_X, 1), (False, -1), (ATTACKS_MINUS_X, -1), (False, 1)]
)
def test_events_are_turned_to_the_trackings_frame(turned, mirrored, ball):
    sign = pl.when(turned).then(-1).otherwise(1)
    sent = truth().events.with_columns(
        pl.col("start_x", "end_x") * sign, pl.col("start_y", "end_y") * sign * mirrored
    )
    recording = truth() if ball else replace(truth(), ball=truth().ball * np.nan)
    match = prepared(sent, recording)
    assert match.events[PLACES].equals(truth().events[PLACES])
    assert ("event_direction" in match.info.quality.root) != (turned is False and mirrored == 1)


@pytest.mark.parametrize("seed", range(30))
def test_any_events_on_any_scrap_of_tracking_stay_whole_and_in_order(seed):
    rng, whole = np.random.default_rng(seed), truth()
    rows = np.sort(rng.choice(len(whole.time), rng.choice([1, 2, 5, 300, 3000]), replace=False))
    arrays = {name: getattr(whole, name)[rows] for name in ("period", "time", "positions", "ball")}
    arrays["ball"][rng.random(len(rows)) < rng.random()] = np.nan
    sent = whole.events.sample(rng.choice([0, 1, 3, 60]), with_replacement=True, seed=seed)
    sent = sent.with_columns(
        pl.col("start_time") + rng.normal(0, rng.choice([0, 1, 50]), len(sent)),
        type=pl.Series(rng.choice(["pass", "recovery", "tackle", "?"], len(sent)), dtype=pl.String),
    ).sort("period", "start_time")
    events = prepared(sent, replace(whole, **arrays)).events
    assert events["original_start_time"].equals(sent["start_time"])
    assert events["start_time"].is_finite().all()
    assert (events.select(pl.col("start_time").diff().over("period")).to_series() >= 0).all()
    assert (events["start_frame"] < len(rows)).all()


@pytest.mark.parametrize("seed", [0, 1])
def test_events_whose_players_are_all_strangers_are_checked_by_team(seed):
    events = logged(truth(seed=seed).events, 1).with_columns(pl.lit("Nobody").alias("from"))
    match = prepared(events)
    assert ("event_fit" in match.info.quality.root) == (seed != 0)
    assert match.events["start_time"].equals(events["start_time"]) == (seed != 0)


def test_ultimate_teams_change_ends_after_each_goal():
    recording = truth("ultimate", 3, 15)
    events = recording.events.filter(period=1)
    goal = events["type"].index_of("goal")
    resumes, again = events["start_time"][goal + 1], events.filter(type="goal")["start_time"][1]
    turned = (recording.period == 1) & (recording.time >= resumes)
    sign = np.where(turned, -1, 1).astype(np.float32)
    recording = replace(
        recording,
        positions=recording.positions * sign[:, None, None],
        ball=recording.ball * sign[:, None],
    )
    frames = prepared(events, recording, "ultimate", synchronise=False).frames
    two_points = (frames.period == 1) & (frames.time <= again)
    assert np.array_equal(frames.home_direction[two_points], sign[two_points])
