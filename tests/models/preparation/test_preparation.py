from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from models.domain.match import EVENT_SCHEMA, Player, Recording
from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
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
    seen = frames.velocities[frames.seen[:, 3], 3].astype(float)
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


def test_a_defender_who_tracks_a_runner_is_not_taken_for_an_unseen_keeper():
    recording = simulate("soccer", 10)
    recording.positions[:, 1], recording.positions[:, 20] = (-38, 3), (-36, 4)
    keeper = recording.positions[:, 0].copy()
    for seen, keepers in ((np.nan, []), (keeper, ["Home_1"])):
        recording.positions[:, 0], recording.positions[:, 5] = seen, np.nan
        players = prepared(recording, home_direction={1: "+x"}).info.players
        assert [p.id for p in players if p.keeper and p.team == "home"] == keepers


def test_a_short_clip_that_hardly_shows_the_sides_follows_the_providers_flag():
    recording = simulate("soccer", 10)
    recording.positions[:, 11:] = recording.positions[:, :11] + (1, 1)
    match = prepared(replace(recording, home_direction={1: "-x"}))
    assert match.info.periods[0].home_direction == "-x"


def test_a_track_that_slides_into_view_is_no_sprint():
    recording = simulate("soccer", 5)
    recording.positions[:, 3] = np.outer(recording.time, (1, 0))
    recording.positions[:20, 3] = np.nan
    recording.positions[20:26, 3, 1] = 5.5, 3.9, 2.6, 1.6, 0.8, 0.3
    assert (
        np.linalg.norm(prepared(recording).frames.velocities[:, 3].astype(float), axis=1).max() < 6
    )


def ultimate_points(*holds):
    """With no events. Each hold is a team and an x, and lasts 2 s with 1 s of flight after it."""
    team, x = np.array(holds).T
    time = np.arange(30 * len(holds) - 10) / 10
    knots = (3 * np.arange(len(holds))[:, None] + (0, 2)).ravel()
    ball = np.column_stack([np.interp(time, knots, x.repeat(2)), 0 * time]).astype(np.float32)
    positions = np.tile(np.float32((0, 15)), (len(time), 2, 1))
    hold = (time // 3).astype(int)
    positions[np.arange(len(time)), team[hold]] = np.column_stack([x[hold], 0 * time])
    players = [Player(id=name, team=name) for name in ("home", "away")]
    events = pl.DataFrame(schema=EVENT_SCHEMA)
    return Recording(players, np.ones(len(time), np.int16), time, positions, ball, events)


@pytest.mark.parametrize("options", [{}, {"home_direction": {1: "+x"}}])
def test_ultimate_teams_change_ends_with_no_events_to_say_so(options):
    points = [
        [(0, -30), (0, 0), (0, 35), (0, 18), (1, 18), (1, -5), (0, -5), (0, 42), (0, 36)],
        [(1, -40), (1, -30), (0, -30), (0, -39), (0, -36)],  # a short field after a turnover
        [(1, 30), (1, 38), (1, 0)],  # back into their own end zone
    ]
    recording = ultimate_points(*(hold for point in points for hold in point))
    direction = prepared(recording, "ultimate", **options).frames.home_direction[10::30]
    assert direction.tolist() == [1] * 9 + [-1] * 5 + [1] * 3
