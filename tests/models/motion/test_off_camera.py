"""Players off camera. The play is simulated, but for the test on Köln."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from models.domain.match import Change, Player, team_indices
from models.domain.options import Options
from models.domain.quality import Quality
from models.domain.types import NOBODY, InputError
from models.forecast.play import from_match
from models.motion.causal_camera import CausalEstimator, causal_positions
from models.preparation.estimates import with_unseen_players
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.sports import SPORTS
from testkit.accuracy import cameras
from testkit.data import shared
from testkit.datasets import koeln
from testkit.reading import read

SOCCER = SPORTS["soccer"]


def prepared(recording, sport="soccer"):
    return prepare(recording, sport, Options(synchronise=False), Quality())


@cache
def whole(sport="soccer", seconds=300):
    recording = simulate(sport, seconds, rate=5)
    return recording, prepared(recording, sport)


def on_camera(sport="soccer", seconds=300):
    recording, match = whole(sport, seconds)
    seen = cameras.panning()(match)
    return replace(recording, positions=np.where(seen[..., None], recording.positions, np.nan))


def present(positions):
    return ~np.isnan(positions[..., 0])


def team_counts(positions, players):
    return np.array([present(positions)[:, team_indices(players) == t].sum(1) for t in (0, 1)])


def with_column(recording, player, source, rows):
    """Hand some of a player's frames to a new one."""
    positions = np.concatenate([recording.positions, recording.positions[:, :1] * np.nan], 1)
    positions[rows, -1] = positions[rows, source]
    positions[rows, source] = np.nan
    return replace(recording, players=[*recording.players, player], positions=positions)


def test_koeln_meets_its_targets_on_the_part_that_was_not_fitted():
    match = koeln.match(shared("data/soccer/koeln-bayern-20min"))
    truth, players = match.frames, match.info.players
    seen = cameras.panning()(match)
    filmed = cameras.filmed(match, seen)
    frames = with_unseen_players(filmed, Quality()).frames
    causal = causal_positions(SOCCER, players, truth.time, filmed.frames.positions, truth.ball)
    judged = ~seen & (truth.in_play & (truth.time >= 600))[:, None]
    judged &= [not player.keeper for player in players]
    error = np.linalg.norm(frames.positions - truth.positions, axis=2)[judged].mean()
    assert error < 2.6
    assert frames.position_error[judged].mean(dtype=float) == pytest.approx(error, rel=0.3)
    assert np.linalg.norm(causal - truth.positions, axis=2)[judged].mean() < 5.6


@pytest.mark.parametrize("sport", SPORTS)
def test_everyone_is_placed_and_nothing_seen_changes(sport):
    sent = on_camera(sport, 60)
    frames = prepared(sent, sport).frames
    ever = present(sent.positions).any(0)
    assert present(frames.positions)[:, ever].all() and frames.estimated.any()
    np.testing.assert_array_equal(frames.seen, present(sent.positions))
    np.testing.assert_array_equal(frames.seen_only().positions, sent.positions)
    assert np.hypot(*frames.velocities[frames.estimated].T).max() < 9.1
    assert np.linalg.norm(np.diff(frames.positions[:, ever], axis=0), axis=2).max() < 12.5 / 5


def test_a_fully_tracked_match_is_left_as_it_is():
    _, match = whole()
    assert with_unseen_players(match, Quality()) is match
    assert not match.frames.estimated.any() and "estimated" not in match.info.quality.root


def test_a_short_dropout_is_bridged_closely():
    recording, _ = whole()
    positions = recording.positions.copy()
    positions[100:103, 4] = positions[700:715, 15] = np.nan
    match = prepared(replace(recording, positions=positions))
    error = np.linalg.norm(match.frames.positions - recording.positions, axis=2)
    assert match.info.quality.root["estimated"].count == 18
    assert error[:, 4].max() < 0.2 and error[:, 15].max() < 2


def test_a_keeper_off_camera_is_still_the_keeper():
    frames = prepared(on_camera()).frames
    assert frames.estimated[:, 0].any() and (frames.keepers == (0, 11)).all()
    assert (frames.seen_only().keepers[frames.estimated[:, 0], 0] == NOBODY).all()


@pytest.mark.parametrize("camera", [False, True])
def test_a_player_who_is_sent_off_is_not_estimated(camera):
    recording = on_camera() if camera else whole()[0]
    positions = recording.positions.copy()
    positions[250:, 7] = np.nan
    frames = prepared(replace(recording, positions=positions)).frames
    assert not present(frames.positions)[250:, 7].any()
    causal = causal_positions(SOCCER, recording.players, frames.time, positions, frames.ball)
    assert not present(causal)[1200 if camera else 270 :, 7].any()


def test_a_late_red_card_is_taken_from_the_events():
    recording = on_camera()
    positions = recording.positions.copy()
    positions[1400:, 7] = np.nan
    card = {"team": "home", "type": "card", "subtype": "red", "period": 1, "start_time": 281.0}
    card = pl.DataFrame([card | {"from": "Home_8"}], schema=recording.events.schema)
    events = pl.concat([recording.events, card]).sort("start_time", maintain_order=True)
    assert present(prepared(replace(recording, positions=positions)).frames.positions)[-1, 7]
    match = prepared(replace(recording, positions=positions, events=events))
    assert not present(match.frames.positions)[1405:, 7].any()
    assert not present(from_match(match).positions)[2820:, 0, 7].any()


@pytest.mark.parametrize("listed", [False, True])
def test_a_substitute_takes_over(listed):
    recording = with_column(on_camera(), Player(id="Home_12", team="home"), 7, np.s_[650:])
    recording.positions[600:800, [7, 22]] = np.nan
    changes = (Change("Home_8", 1, 125), Change("Home_12", 1, 125)) * listed
    there = present(prepared(replace(recording, changes=changes)).frames.positions)
    assert (there[:, 7] != there[:, 22]).all()
    came_on = there[:, 22].argmax()
    assert came_on == 625 if listed else 500 < came_on < 900


def test_a_player_on_the_bench_between_two_spells_is_not_estimated():
    substitute = Player(id="Home_6", team="home")
    recording = with_column(on_camera("basketball", 60), substitute, 2, np.s_[100:200])
    frames = prepared(recording, "basketball").frames
    assert not present(frames.positions)[120:180, 2].any()
    assert team_counts(frames.positions, recording.players).max() == 5


def test_an_unidentified_fragment_stands_for_the_player_whom_it_fits():
    sent = on_camera()
    start = int(np.convolve(present(sent.positions)[300:, 6], np.ones(40), "valid").argmax()) + 300
    rows = np.s_[start + 5 : start + 35]
    stranger = Player(id="Home_unknown1", team="home", anonymous=True)
    recording = with_column(sent, stranger, 6, rows)
    frames = prepared(recording).frames
    causal = causal_positions(SOCCER, recording.players, sent.time, recording.positions, sent.ball)
    assert not present(frames.positions)[rows, 6].any()
    assert (team_counts(frames.positions, recording.players) == 11).all()
    assert not present(causal)[rows, 6].any() and present(causal)[start + 40 :, 6].all()


def test_teams_that_nobody_has_identified_are_made_up_to_size():
    sent = on_camera(seconds=120)
    lines = ["Period,Time [s],Team,Player,x,y"]
    # A table's rows with no player are told apart by their order, so each keeps a row when unseen.
    for time, places, ball in zip(sent.time, sent.positions, sent.ball, strict=True):
        teams = [player.team for player in sent.players] + ["ball"]
        for team, (x, y) in zip(teams, [*places, ball], strict=True):
            lines.append(f"1,{time},{team},,{x},{y}".replace("nan", ""))
    match = read("\n".join(lines))
    frames, players = match.frames, match.info.players
    assert all(player.anonymous for player in players)
    counts, sent_counts = (
        team_counts(frames.positions, players),
        team_counts(sent.positions, sent.players),
    )
    assert counts.max() <= 11 and (11 - counts).mean() < (11 - sent_counts).mean() / 2
    assert frames.seen.sum() == sent_counts.sum()


@pytest.mark.parametrize("seed", range(8))
def test_no_team_exceeds_its_size_whatever_the_tracks(seed):
    rng = np.random.default_rng(seed)
    recording = on_camera(seconds=60)
    for number in range(rng.integers(1, 12)):
        source = rng.integers(22)
        team, anonymous = recording.players[source].team, rng.random() < 0.6
        player = Player(id=f"New_{number}", team=team, anonymous=anonymous)
        recording = with_column(
            recording, player, source, slice(*sorted(rng.integers(300, size=2)))
        )
    recording.positions[rng.random(recording.positions.shape[:2]) < 0.02 * seed] = np.nan
    recording.positions[slice(*sorted(rng.integers(100, 200, 2)))] = np.nan
    time = recording.time + 40 * (np.arange(300) > rng.integers(600))
    frames = prepared(replace(recording, time=time)).frames
    causal = causal_positions(SOCCER, recording.players, time, recording.positions, recording.ball)
    np.testing.assert_array_equal(frames.seen, present(recording.positions))
    assert np.isfinite(frames.position_error).all() and np.isfinite(frames.velocities).all()
    assert not (frames.estimated & ~present(frames.positions)).any()
    for positions in (frames.positions, causal):
        assert team_counts(positions, recording.players).max() == 11
        assert (np.nanmax(np.abs(positions), (0, 1)) < (63, 45)).all()


@pytest.mark.parametrize("lack", ["time", "opponents"])
def test_too_little_to_estimate_from_leaves_players_absent(lack):
    recording = on_camera(seconds=8 if lack == "time" else 60)
    recording.positions[10:20, :3] = np.nan
    if lack == "opponents":
        recording.positions[:, 11:] = np.nan
    match = prepared(recording)
    assert not match.frames.estimated.any()
    assert match.info.quality.root["not_estimated"].action == "missing"


def test_causal_estimates_are_the_same_frame_by_frame_and_never_look_ahead():
    sent = on_camera(seconds=60)
    at_once = CausalEstimator(SOCCER, sent.players).advance(sent.time, sent.positions, sent.ball)
    assert at_once.error.any()
    estimator = CausalEstimator(SOCCER, sent.players[:5])
    estimator.add(sent.players[5:])
    for row in range(200):
        one = np.s_[row : row + 1]
        found = estimator.advance(sent.time[one], sent.positions[one], sent.ball[one])
        np.testing.assert_equal(tuple(found), tuple(part[one] for part in at_once))
    with pytest.raises(InputError, match="later than the one before"):
        estimator.advance(sent.time[:1], sent.positions[:1], sent.ball[:1])


def test_forecasts_use_estimates_that_owe_nothing_to_the_future():
    sent = on_camera(seconds=60)
    other = sent.positions.copy()
    other[200:] += 3
    first, second = (
        from_match(prepared(replace(sent, positions=p))) for p in (sent.positions, other)
    )
    assert first.estimated[:390].any() and not np.isnan(first.positions[first.estimated]).any()
    np.testing.assert_array_equal(first.positions[:390], second.positions[:390])
