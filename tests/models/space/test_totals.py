from dataclasses import replace

import numpy as np
import pytest

from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.space.sampling import Rate, sample, standing
from models.space.totals import totals


def match_with(live):
    """The home team has the ball for 40 s, and the away team for 20."""
    recording = simulate("soccer", 60, rate=25)
    time = recording.time
    changes = {"possession": (time >= 40).astype(np.int8), "holder": None}
    recording = replace(recording, in_play=live(time).astype(np.int8), **changes)
    return prepare(recording, "soccer", Options(), Quality())


def summed(match, sampling):
    """A frame's value is its time, shared equally."""
    rows = sample(match, sampling)
    frames, players = match.frames[rows], match.info.players
    share = np.repeat(frames.time[:, None] / 11, len(players), 1)
    series = {name: getattr(frames, name) for name in ("period", "time", "possession", "holder")}
    series |= {"team_value": frames.time, "share": share, "at_position": share}
    return totals(players, series | standing(match, rows))


@pytest.mark.parametrize("sampling", ["all", Rate(rate=2), Rate(rate=3), Rate(rate=10)])
def test_totals_are_integrals_over_live_play(sampling):
    found = summed(match_with(lambda time: (time < 10) | (time >= 25)), sampling)
    home, away = found.teams
    assert (home.team_value.seconds, away.team_value.seconds) == (25, 20)
    assert home.team_value.sum == pytest.approx(10 * 5 + 15 * 32.5, rel=5e-3)
    assert away.team_value.mean == pytest.approx(50, rel=5e-3)
    assert home.open_play.sum + home.set_pieces.sum == pytest.approx(home.team_value.sum)
    assert home.set_pieces.seconds >= 10
    assert [(one.team, one.team_value.seconds) for one in found.possessions] == [
        ("home", 10),
        ("home", 15),
        ("away", 20),
    ]
    assert found.possessions[1].set_piece


def test_a_stoppage_alone_has_maps_and_empty_totals():
    match = match_with(lambda time: time < 0)
    found = summed(match, "all")
    assert len(sample(match, "all")) == len(match.frames) and found.possessions == []
    assert {(team.team_value.seconds, team.team_value.mean) for team in found.teams} == {(0, None)}


def test_a_gap_in_the_tracking_has_no_seconds():
    match = match_with(lambda time: time >= 0)
    match = replace(
        match, frames=match.frames[(match.frames.time < 10) | (match.frames.time >= 30)]
    )
    assert summed(match, "all").teams[0].team_value.seconds == 20
