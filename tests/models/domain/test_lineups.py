import pytest

from models.domain.lineups import named_the_other_way, pair_lineups
from models.domain.match import Club, Player


def theirs(id, team="home", **known):
    return Player(id=id, provider_id=id, team=team, **known)


def tracked(id, **known):
    return Player(id=id, team=id[:4].lower(), **known)


def paired(events, tracking, their_clubs=None, clubs=None):
    pairing = pair_lineups(events, their_clubs or {}, tracking, clubs or {})
    return {name: player.id for name, player in pairing.players.items()}


def test_an_id_comes_before_a_shirt():
    tracking = [tracked("Home_7", provider_id="p4411"), tracked("Home_9", provider_id="p5000")]
    assert paired([theirs("4411", shirt=9)], tracking) == {"4411": "Home_7"}


def test_ids_that_are_equal_by_chance_give_way_to_shirts():
    tracking = [tracked("Home_7", provider_id="1"), tracked("Home_9", provider_id="2")]
    events = [theirs("1", shirt=9), theirs("2", shirt=7)]
    assert paired(events, tracking) == {"1": "Home_9", "2": "Home_7"}
    assert paired([theirs("7", shirt=9)], [tracked("Home_7"), tracked("Home_9")]) == {"7": "Home_9"}


@pytest.mark.parametrize(
    "name", ["Lionel Andrés Messi Cuccittini", "L. Messi", "MESSI", "Messi, Lionel"]
)
def test_a_name_is_found_in_any_of_its_forms(name):
    tracking = [tracked("Home_10", name="Lionel Messi"), tracked("Home_9", name="Luis Suárez")]
    assert paired([theirs("a", name=name)], tracking) == {"a": "Home_10"}


def test_a_column_may_be_named_by_name_or_by_id():
    events = [theirs("a", name="Martin Ødegaard"), theirs("88123", name="B. Saka")]
    found = paired(events, [tracked("Home_odegaard"), tracked("Home_88123")])
    assert found == {"a": "Home_odegaard", "88123": "Home_88123"}


def test_two_who_share_a_name_are_not_guessed_between():
    tracking = [tracked("Home_1", name="André Ayew"), tracked("Home_2", name="Jordan Ayew")]
    assert paired([theirs("a", name="Ayew")], tracking) == {}
    assert paired([theirs("a", name="J. Ayew")], tracking) == {"a": "Home_2"}


@pytest.mark.parametrize(
    ("given", "swapped"),
    [
        ({"home": "manchester city"}, True),
        ({"home": "Manchester United FC"}, False),
        ({"home": "Manchester"}, False),
        ({"home": "Reds", "away": "Blues"}, False),
    ],
)
def test_the_users_names_say_which_team_is_home(given, swapped):
    assert named_the_other_way(["Manchester United", "Manchester City"], given) == swapped


def test_home_and_away_swap_only_on_evidence():
    events = [theirs("a", shirt=1), theirs("b", "away", shirt=1)]
    tracking = [tracked("Home_1"), tracked("Away_1")]
    assert paired(events, tracking) == {"a": "Home_1", "b": "Away_1"}
    their_clubs = {"home": Club(name="1. FC Köln"), "away": Club(name="FC Bayern München")}
    clubs = {"home": Club(name="Bayern Munich"), "away": Club(name="FC Koln")}
    assert paired(events, tracking, their_clubs, clubs) == {"a": "Away_1", "b": "Home_1"}
