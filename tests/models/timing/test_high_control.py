from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from models.domain.match import EVENT_SCHEMA
from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.timing.high_control import possessions, spells
from models.timing.ticks import resample

BEFORE = [(1, "pass"), (4, "pass"), (8, "pass")]


def found(events, out=slice(0)):
    """For 40 s in which the provider gives the home team the ball throughout."""
    rows = [{"period": 1, "team": "home", "start_time": t, "type": kind} for t, kind in events]
    recording = simulate("soccer", 40)
    recording.possession[:], recording.ball[out, 1] = 0, 35
    recording = replace(recording, events=pl.DataFrame(rows, schema=EVENT_SCHEMA))
    match = prepare(recording, "soccer", Options(synchronise=False), Quality())
    ticks = resample(match.frames, match.info.players)
    dead = ~ticks.frames.in_play
    measured = possessions(ticks, dead, match, spells(ticks, dead, 5), np.ones(400), 5, 0.4)
    return [(one.start, one.end, one.outcome) for one in measured]


@pytest.mark.parametrize(
    ("events", "out", "end", "resumes"),
    [
        ([*BEFORE, (10, "foul"), (25, "free kick")], slice(0), 9.9, 25),
        ([*BEFORE, (25, "throw in")], slice(0), 11, 25),
        ([], slice(100, 250), 9.9, 25),
        ([(10, "foul"), (38, "pass")], slice(0), 9.9, 11),
    ],
)
def test_a_stoppage_ends_a_possession(events, out, end, resumes):
    assert found(events, out) == [(0, end, "stoppage"), (resumes, 39.9, "unknown")]


def test_a_ball_that_is_over_the_line_for_a_moment_does_not():
    assert found(BEFORE, slice(100, 105)) == [(0, 39.9, "unknown")]
