import numpy as np
import pytest

from models.domain.match import Club, MatchInfo, Player
from models.preparation.identities import player_identities, team_identities
from models.space.totals import totals
from models.sports import SPORTS
from services.analyses.calibration.parameter_sets import ParameterSet
from services.matches.matches import StoredMatch


def match(*players, **teams):
    clubs = {side: Club(name=name) for side, name in teams.items()}
    return MatchInfo.model_construct(players=list(players), teams=clubs)


def player(track, **more):
    return Player(id=track, team=track[:4].lower(), **more)


def only(info, match_id, period=None):
    [who] = player_identities(info, match_id, period).values()
    return who


def test_a_shirt_of_a_named_team_is_one_player_on_either_side():
    home = only(match(player("Home_6"), home="Köln"), "a")
    away = only(match(player("Away_06"), away="KOLN "), "b")
    assert (home.id, home.name, home.scope) == ("koln:6", "Köln 6", "all")
    assert (away.id, away.team.id) == (home.id, home.team.id)
    assert only(match(player("Home_6"), home="Bayern"), "c").id != home.id


def test_a_name_outlasts_a_shirt_and_a_shirt_is_handed_on():
    def at_koeln(track, name=None):
        return only(match(player(track, name=name), home="Köln"), track)

    kainz = at_koeln("Home_11", "Florian Kainz")
    assert kainz.name == "Florian Kainz"
    assert kainz.id == at_koeln("Home_30", "florian kainz").id == at_koeln("Home_Florian_Kainz").id
    assert kainz.id != at_koeln("Home_11", "Ondrej Duda").id


@pytest.mark.parametrize("team", [None, "Home", "Team A", "home team"])
@pytest.mark.parametrize("name", [None, "Player 7", "Home_7", "Smith"])
def test_files_that_name_nobody_are_never_pooled(team, name):
    info = match(player("Home_7", name=name), home=team)
    assert only(info, "a").id != only(info, "b").id
    assert only(info, "a").scope == "match"
    assert team_identities(info, "a")["home"].id != team_identities(info, "b")["home"].id


def test_a_full_name_is_enough_without_a_team():
    first = only(match(player("Home_7", name="Ama Mensah")), "a")
    assert first.id == only(match(player("Away_9", name="Ama Mensah")), "b").id


def test_no_two_players_of_a_match_share_an_id():
    namesakes = [player(track, name="Danilo") for track in ("Home_2", "Home_8")]
    info = match(*namesakes, player("Home_5"), player("Away_5"), home="Köln", away="Köln")
    assert len({who.id for who in player_identities(info, "a").values()}) == 4


def test_an_anonymous_track_is_someone_else_in_each_period():
    info = match(player("Home_2", anonymous=True), home="Flyers")
    assert player_identities(info, "a") == {}
    assert len({only(info, *where).id for where in [("a", 1), ("a", 2), ("b", 1)]}) == 3

    series = {
        "period": np.array([1, 1, 2, 3]),
        "time": np.array([0, 0.2, 0, 0]),
        "possession": np.zeros(4, int),
        "holder": np.full(4, -1),
        "in_play": np.ones(4, bool),
        "set_piece": np.zeros(4, bool),
        "spell": np.array([1, 1, 2, 3]),
        "seconds": np.full(4, 0.2),
        "team_value": np.ones(4),
        "share": np.array([[0.2], [0.2], [0.6], [np.nan]]),
        "at_position": np.ones((4, 1)),
    }
    rows = totals(info.players, series).players
    assert [(row.period, row.share.max) for row in rows] == [(1, 0.2), (2, 0.6)]


def test_a_top_speed_follows_its_player():
    usual = SPORTS["soccer"].params

    def paces(called, **stored):
        entry = {"squad": "Köln", "player": "11", "pace": 1.1, "measured": 9} | stored
        fitted = ParameterSet(sport="soccer", params={"ppcf": usual}, top_speeds=[entry])
        info = match(player("Away_11", name=called), player("Away_7"), away="Köln")
        return list(
            fitted.for_match(StoredMatch.model_construct(id="a", **vars(info)), "ppcf").players
        )

    assert paces("Florian Kainz") == ["Away_11"]  # Version 0.1.0 stored only the team and shirt.
    kainz = {"player_id": "koln:florian-kainz", "name": "Florian Kainz"}
    assert paces("Florian Kainz", **kainz, player="30") == paces(None, **kainz) == ["Away_11"]
    assert paces("Ondrej Duda", **kainz) == []
