from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from models.ball.in_play import HISTORY, period_in_play
from models.calibration import attempts
from models.domain.arrays import stretches
from models.domain.match import EVENT_SCHEMA
from models.domain.options import Options
from models.domain.quality import Quality
from models.domain.types import NOBODY
from models.forecast import play
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.sports import SPORTS
from models.timing.detection import detect
from models.timing.ticks import resample
from testkit.accuracy import play_state
from testkit.data import shared


@cache
def simulated(sport="soccer"):
    return simulate(sport, 60, seed=1)


def prepared(sport="soccer", **changes):
    return prepare(replace(simulated(sport), **changes), sport, Options(), Quality())


def stoppages(match):
    time = match.frames.time
    return [time[[a, b - 1]].tolist() for a, b in stretches(~match.frames.in_play)]


def with_ball_at(place):
    """The ball is there from 20 to 35 s, with jitter, and there are no events."""
    ball = simulated().ball.copy()
    ball[200:350] = place + np.random.default_rng(0).normal(0, 0.05, (150, 2))
    return prepared(ball=ball, events=pl.DataFrame(schema=EVENT_SCHEMA))


@cache
def koeln(ball):
    return play_state.koeln(shared("data"), ball)


@pytest.mark.parametrize("sport", SPORTS)
def test_unbroken_play_is_live(sport):
    assert stoppages(prepared(sport, events=pl.DataFrame(schema=EVENT_SCHEMA))) == []


@pytest.mark.parametrize("place", [(10, 36), (53.5, 0), (51, 32)])
def test_a_ball_that_is_out_or_left_lying_is_dead_until_it_moves(place):
    [found] = stoppages(with_ball_at(place))
    assert found == pytest.approx([20, 34.9], abs=0.11)


def test_a_set_piece_is_the_takers_first_ten_seconds():
    frames = with_ball_at((10, 36)).frames
    soon = (frames.time >= 35) & (frames.time < 45)
    assert soon[frames.set_piece].all() and frames.set_piece.any()
    assert (frames.set_piece == (frames.possession == frames.possession[355]))[soon].all()


def test_the_providers_flag_wins_where_it_speaks():
    sent = np.full(600, NOBODY, np.int8)
    sent[:100], sent[100:150], sent[150:300] = 1, 0, 1
    ball = simulated().ball.copy()
    ball[200:350, 1] = 40
    assert stoppages(prepared(in_play=sent, ball=ball)) == [[10, 14.9], [30, 34.9]]


def test_runs_passes_and_forecasts_keep_to_live_play():
    def counted(match):
        ticks = resample(match.frames, match.info.players)
        runs = ticks.frames.time[detect(ticks, SPORTS["soccer"].detection).end]
        causal = play.from_match(match)
        passes = len(attempts.passes(match, SPORTS["soccer"]))
        return runs.max(initial=0), causal.time[causal.age > 0].max(), passes

    whole = counted(prepared())
    half = counted(prepared(in_play=(simulated().time < 20).astype(np.int8)))
    assert max(half[:2]) < 20 < min(whole[:2]) and 0 < half[2] < whole[2]


def test_a_team_that_is_named_late_has_the_kick_off_in_maps_but_not_in_forecasts():
    match = prepared(possession=np.where(simulated().time < 3, NOBODY, 1), holder=None)
    causal = play.from_match(match)
    assert (match.frames.possession == 1).all()
    assert (causal.possession == np.where(causal.time < 3, NOBODY, 1)).all()


@pytest.mark.parametrize(
    ("ball", "least"), [("as sent", 0.97), ("5 cm of jitter", 0.97), ("hidden", 0.9)]
)
def test_agreement_with_the_dfls_flag(ball, least):
    assert np.mean(koeln(ball).frames.in_play == play_state.truth(shared("data"))) >= least


@pytest.mark.parametrize("ball", ["5 cm of jitter", "hidden"])
def test_a_trailing_window_gives_the_causal_state(ball):
    match = koeln(ball)
    frames = match.frames

    def causal(rows):
        events = match.events.filter(pl.col("start_time") <= frames.time[rows][-1])
        tracks = frames.time[rows], frames.positions[rows], frames.tracked_ball[rows]
        return period_in_play(*tracks, SPORTS["soccer"], match.info.pitch, events, causal=True)

    whole, history = causal(slice(None)), int(HISTORY * 12.5)
    rows = np.random.default_rng(0).integers(history, len(frames), 60)
    assert 0 < whole[rows].sum() < len(rows)
    assert [causal(slice(row - history, row + 1))[-1] for row in rows] == whole[rows].tolist()
