import io

import numpy as np
import polars as pl
import pytest

from models.domain.params import Detection
from models.sports import SPORTS
from models.timing.detection import detect
from models.timing.ticks import resample
from testkit.data import shared
from testkit.datasets import ufatrack
from testkit.reading import read
from tests.plays import gap_play


def found(table, **rules):
    match = read(table.write_csv())
    ticks = resample(match.frames, match.info.players)
    spans = detect(ticks, SPORTS["soccer"].detection.overridden(Detection(**rules)))
    return [(ticks.players[p].id, a / 10, b / 10) for p, a, b in zip(*spans, strict=True)]


PLAY = pl.read_csv(io.StringIO(gap_play()))
TIME = pl.col("Time [s]")


def test_a_run_lasts_from_the_rise_in_speed_until_it_falls_off():
    # The thrower and the defenders make the same movement, and are no off-ball attackers.
    [(player, start, end)] = found(PLAY)
    assert player == "Home_2"
    assert (start, end) == pytest.approx((4, 7.5), abs=0.21)


@pytest.mark.parametrize(
    "rules", [{"acceleration": 10}, {"peak_speed": 7}, {"min_duration": 4}, {"max_duration": 2}]
)
def test_each_threshold_can_rule_it_out(rules):
    assert found(PLAY, **rules) == []


def test_a_player_who_has_just_had_the_ball_is_not_starting_a_run():
    holder = pl.when(TIME < 3.5).then(pl.lit("Home_2")).otherwise("Holder")
    assert found(PLAY.with_columns(Holder=holder)) == []
    assert len(found(PLAY.with_columns(Holder=holder), rest=0.5)) == 1


@pytest.mark.parametrize(
    ("places", "runs"),
    [([(12, 8), (8, 8)], 0), ([(10, 17), (11, 19)], 0), ([(12, 8), (10, 19)], 1)],
)
def test_a_run_into_a_crowd_of_teammates_is_dropped(places, runs):
    mates = {
        f"Home_{shirt}_{axis}": value
        for shirt, place in enumerate(places, 4)
        for axis, value in zip("xy", place, strict=True)
    }
    assert len(found(PLAY.with_columns(**mates))) == runs


def test_a_run_ends_where_the_track_jumps_to_someone_else():
    swapped = pl.col("Home_2_x") + 20 * (TIME > 6)
    assert [end for _, _, end in found(PLAY.with_columns(Home_2_x=swapped))] == [6]


def test_most_of_the_runs_that_ufatrack_marks_are_found():
    files = ufatrack.possession_files(shared("data/ultimate/ufatrack"))
    match, marked = ufatrack.read_ufatrack(files), ufatrack.marked_runs(files)
    ticks = resample(match.frames, match.info.players)
    spans = detect(ticks, SPORTS["ultimate"].detection)
    period, time = ticks.frames.period, ticks.frames.time
    runs = [
        ufatrack.Span(ticks.players[p].id, period[a], time[a], time[b])
        for p, a, b in zip(*spans, strict=True)
    ]
    assert len(marked) == 61
    assert np.mean([ufatrack.covered(one, runs) > 0 for one in marked]) >= 0.8
    assert len(runs) <= 4 * len(marked)
