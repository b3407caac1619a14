import random
from typing import get_args

import polars as pl
import pytest

from models.domain import actions
from models.domain.actions import CLASS_OF, Action, BodyPart, Meaning, Outcome, SetPiece
from models.domain.coding_options import EventClass
from models.domain.labelling import EVERY_SPORT, labelled, meanings, type_key
from models.sports import SPORTS
from testkit.data import ROOT


def label(rows, sport="soccer", classes=None):
    """Each row is a type and a subtype, and they are one team's, a second apart."""
    table = pl.DataFrame(rows, {"type": pl.String, "subtype": pl.String}, orient="row")
    table = table.with_columns(team=pl.lit("home"), period=1, start_time=pl.int_range(pl.len()))
    return labelled(table, SPORTS[sport].vocabulary, classes or {})


def meant(table):
    return [" ".join(filter(None, row)) for row in table.select(Meaning._fields).rows()]


@pytest.mark.parametrize(
    ("sport", "kind", "subtype", "expected"),
    [
        ("soccer", "pass", "throw in-complete", "pass success throw_in"),
        ("soccer", "cross", "corner kick-incomplete", "cross fail corner"),
        ("soccer", "freekick_short", "success", "pass success free_kick"),
        ("soccer", "Long diagonal pass", None, "pass"),
        ("soccer", "BALL LOST", "HEAD-INTERCEPTION", "pass fail head"),
        ("soccer", "SHOT", "HEAD-WOODWORK-GOAL", "shot success head"),
        ("soccer", "shot", "no goal", "shot"),
        ("soccer", "shot", "top corner-saved", "shot saved"),
        ("soccer", "shot", "penalty-goal", "shot success penalty"),
        ("soccer", "goal", "own", "own_goal"),
        ("soccer", "bad_touch", "owngoal", "own_goal"),
        ("soccer", "goalkeeper", "save-reflex", "keeper_save"),
        ("soccer", "card", "second yellow", "card red_card"),
        ("soccer", "ball out", "corner", "ball_out"),
        ("soccer", "shots against", None, "unknown"),
        ("rugby", "Tackle Assist", None, "duel"),
        ("rugby", "forward pass", None, "foul"),
        ("rugby", "goal kick", None, "shot"),
        ("rugby", "try", "failed", "touch fail"),
        ("basketball", "free throw", "missed", "shot fail free_throw"),
        ("basketball", "shot clock violation", None, "unknown"),
        ("ultimate", "Throwaway", None, "pass fail"),
    ],
)
def test_what_each_providers_words_mean(sport, kind, subtype, expected):
    assert meant(label([(kind, subtype)], sport)) == [expected]


def test_an_act_that_is_logged_twice_counts_once():
    rows = [("set piece", "free kick"), ("shot", None), ("goal", None)]
    table = label([*rows, ("shot", "saved"), ("shot", "goal")])
    assert meant(table)[1:] == ["shot success free_kick", "stoppage", "shot saved", "shot success"]
    assert table.filter(actions.is_goal)["id"].to_list() == [1, 4]


@pytest.mark.parametrize("kind", get_args(EventClass))
def test_a_users_class_decides_at_ingest_and_later(kind):
    rows, classes = [("Flanke", None), ("substitution", None), ("cross", None)], {"FLANKE": kind}
    classes["cross"] = kind
    first = label(rows, classes=classes)
    assert first.select(actions.event_class)["class"].to_list() == [kind, "none", kind]
    assert labelled(label(rows), SPORTS["soccer"].vocabulary, classes).equals(first)


@pytest.mark.parametrize("sport", SPORTS)
def test_any_text_gets_listed_values_that_stay_when_labelled_again(sport):
    rng = random.Random(0)
    words = [*meanings(SPORTS[sport].vocabulary, {}), "won", "head", "own", "red", "é", "-", ""]
    texts = [" ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in range(1000)]
    table = label(list(zip(texts[::2], texts[1::2], strict=True)), sport)
    for column, choices in zip(Meaning._fields, (Action, Outcome, BodyPart, SetPiece), strict=True):
        assert set(table[column].drop_nulls()) <= set(get_args(choices))
    assert labelled(table, SPORTS[sport].vocabulary, {}).equals(table)


def test_each_action_has_a_class_and_no_vocabulary_lists_a_type_twice():
    assert {*CLASS_OF, "unknown"} == set(get_args(Action))
    for vocabulary in (EVERY_SPORT, *(sport.vocabulary for sport in SPORTS.values())):
        keys = [type_key(name) for names in vocabulary.values() for name in names.split(", ")]
        assert len(keys) == len(set(keys))


def test_the_manual_lists_every_type_and_action():
    page = (ROOT / "docs/events.md").read_text()
    assert all(f"`{action}`" in page for action in get_args(Action))
    for vocabulary in (EVERY_SPORT, *(sport.vocabulary for sport in SPORTS.values())):
        assert [names for names in vocabulary.values() if f"| {names} |" not in page] == []
