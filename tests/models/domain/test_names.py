import pytest

from models.domain.match import Player
from models.domain.names import PlayerLookup

LOOKUP = PlayerLookup(
    [
        Player(id="Home_7", team="home", name="Søren Müller", provider_id="9"),
        Player(id="Home_9", team="home", name="Ann Smith", provider_id="p41"),
        Player(id="Home_10", team="home", name="Bea Smith"),
        Player(id="Away_7", team="away", name="Cy Jones"),
    ]
)


@pytest.mark.parametrize(
    ("text", "team", "expected"),
    [
        ("away 7", "home", "Away_7"),
        ("07", "home", "Home_7"),
        ("Player7", "away", "Away_7"),
        ("7", None, None),
        ("9", "home", "Home_9"),
        ("p41", None, "Home_9"),
        ("MULLER, Soren", None, "Home_7"),
        ("B. Smith", "home", "Home_10"),
        ("Smith", "home", None),
        ("Jones", "home", None),
        ("", "home", None),
    ],
)
def test_text_finds_one_player_or_nobody(text, team, expected):
    assert getattr(LOOKUP.find(text, team), "id", None) == expected


def test_text_that_may_be_anything_must_be_a_whole_name():
    assert LOOKUP.find_whole("7", "home") is LOOKUP.find_whole("Jones", None) is None
    assert LOOKUP.find_whole("cy jones", None).id == "Away_7"
