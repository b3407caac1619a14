from dataclasses import replace

import numpy as np
import pytest

from models.options import Options
from models.preparation.prepare import prepare
from models.quality import Quality
from models.simulation import simulate
from models.sports import SPORTS


def prepared(recording, sport="soccer", **options):
    return prepare(recording, sport, Options(**options), Quality())


@pytest.mark.parametrize("sport", SPORTS)
def test_the_simulator_is_seeded_labelled_and_stays_on_the_pitch(sport):
    match, pitch = simulate(sport, 200, seed=3), SPORTS[sport].pitch
    assert match.simulated
    assert np.array_equal(match.positions[:50], simulate(sport, 5, seed=3).positions)
    assert not np.array_equal(match.positions[:50], simulate(sport, 5, seed=4).positions)
    assert (np.abs(match.positions) < (pitch.length / 2 + 3, pitch.width / 2 + 3)).all()
    kinds = set(match.events["type"])
    assert {"pass", "recovery"} < kinds and kinds & {"shot", "goal", "try"}


@pytest.mark.parametrize("sport", SPORTS)
def test_direction_is_inferred_for_each_period(sport):
    match = prepared(simulate(sport, 90, periods=2), sport)
    assert [period.home_direction for period in match.info.periods] == ["+x", "-x"]


def test_keepers_are_inferred_and_options_override():
    recording = simulate("soccer", 20)
    assert [p.id for p in prepared(recording).info.players if p.keeper] == ["Home_1", "Away_1"]
    match = prepared(recording, keepers=["Home_2", "Away_3"], home_direction={1: "-x"})
    assert [p.id for p in match.info.players if p.keeper] == ["Home_2", "Away_3"]
    assert match.info.periods[0].home_direction == "-x"


@pytest.mark.parametrize("with_events", [True, False])
def test_possession_is_recovered_from_events_or_the_ball(with_events):
    truth = simulate("soccer", 120)
    events = truth.events if with_events else truth.events.clear()
    match = prepared(replace(truth, possession=None, holder=None, events=events))
    assert (match.frames.possession == truth.possession).mean() > 0.9
    held = truth.holder >= 0
    assert (match.frames.holder[held] == truth.holder[held]).mean() > 0.8
    assert match.info.quality.root["possession"].action == "inferred"


def test_velocity_survives_a_spike_a_gap_and_half_time():
    recording = simulate("soccer", 10, rate=25, periods=2)
    recording.positions[:, 3] = np.outer(recording.time, (2, -1))
    recording.positions[60, 3] += 15
    recording.positions[100:150, 3] = np.nan
    frames = prepared(recording).frames
    seen = frames.velocities[~np.isnan(frames.positions[:, 3, 0]), 3].astype(float)
    assert np.abs(seen - (2, -1)).max() < 0.05
