from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from models.match import Player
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


def test_a_substitutes_velocity_starts_with_their_track():
    recording = simulate("soccer", 10, rate=25)
    recording.positions[:, 3] = np.outer(recording.time, (2, 0))
    recording.positions[:, 4] = np.outer(recording.time, (0, -3)) + 20
    recording.positions[120:, 3] = recording.positions[:120, 4] = np.nan
    velocities = prepared(recording).frames.velocities.astype(float)
    assert np.abs(velocities[:120, 3] - (2, 0)).max() < 0.05
    assert np.abs(velocities[120:, 4] - (0, -3)).max() < 0.05


def test_a_frame_without_players_or_ball_is_kept_with_no_map():
    recording = simulate("soccer", 5)
    recording.positions[10], recording.ball[20] = np.nan, np.nan
    match = prepared(recording)
    assert len(match.frames) == 50
    assert np.flatnonzero(~match.frames.playable(recording.players)).tolist() == [10, 20]
    assert [match.info.quality.root[subject].count for subject in ("maps", "ball")] == [2, 1]


@pytest.mark.parametrize("flagged", [False, True])
def test_a_keeper_who_is_replaced_is_followed(flagged):
    recording = simulate("soccer", 30)
    first = recording.players[0].model_copy(update={"keeper": flagged})
    positions = np.concatenate([recording.positions, recording.positions[:, :1]], 1)
    positions[200:, 0] = positions[:200, -1] = np.nan
    players = [first, *recording.players[1:], Player(id="Home_31", team="home")]
    keepers = prepared(replace(recording, positions=positions, players=players)).frames.keepers
    assert keepers[:, 0].tolist() == [0] * 200 + [22] * 100


def test_a_wrong_side_flag_gives_way_to_the_tracking():
    flags = {1: "+x", 2: "-x", 3: "-x"}
    match = prepared(replace(simulate("soccer", 20, periods=3), home_direction=flags))
    assert [period.home_direction for period in match.info.periods] == ["+x", "-x", "+x"]
    assert match.info.quality.root["direction_flag"].count == 1


def test_broadcast_tracking_reports_its_coverage_and_invents_no_keeper():
    recording = simulate("soccer", 10)
    distance = np.linalg.norm(recording.positions - recording.ball[:, None], axis=2)
    recording.positions[distance.argsort(1).argsort(1) >= 14] = np.nan
    info = prepared(recording).info
    assert "14.0 of 22" in info.quality.root["coverage"].detail
    assert info.playable_frames == 100
    assert [player.id for player in info.players if player.keeper] == ["Away_1"]  # Home_1 is unseen
    assert "coverage" not in prepared(simulate("soccer", 10)).info.quality.root


def test_event_classes_tell_possession_what_a_type_means():
    truth = simulate("soccer", 5)
    events = truth.events.head(1).with_columns(type=pl.lit("zuspiel"), team=pl.lit("away"))
    recording = replace(truth, possession=None, holder=None, events=events)
    unknown, known = prepared(recording), prepared(recording, event_classes={"Zuspiel": "give"})
    frame = known.events["start_frame"][0]
    assert (unknown.frames.possession[frame], known.frames.possession[frame]) == (0, 1)
    assert "'zuspiel'" in unknown.info.quality.root["event_types"].detail
