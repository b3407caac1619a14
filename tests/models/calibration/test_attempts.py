from dataclasses import replace
from functools import cache

import polars as pl
import pytest

from models.calibration import attempts
from models.domain.labelling import labelled
from models.domain.match import EVENT_SCHEMA
from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from models.sports import SPORTS

SOCCER = SPORTS["soccer"]


@cache
def match(sport="soccer"):
    return prepare(simulate(sport, 60, seed=1), sport, Options(), Quality())


def events(*rows, sport="soccer", classes=None):
    table = pl.DataFrame(rows, ["team", "type", "subtype"], orient="row")
    table = table.with_columns(
        period=1, start_time=pl.int_range(pl.len()), start_frame=10, end_x=30, end_y=9
    )
    blank = pl.DataFrame(schema=EVENT_SCHEMA)
    table = pl.concat([blank, table], how="diagonal_relaxed").cast(dict(EVENT_SCHEMA))
    return labelled(table, SPORTS[sport].vocabulary, classes or {})


@pytest.mark.parametrize(
    ("rows", "goals"),
    [
        ([("SHOT", "ON TARGET-GOAL"), ("SHOT", "HEAD-OFF TARGET-OUT")], [True, False]),
        ([("shot", "success"), ("shot", "on goal"), ("shot faced", "goal")], [True, False]),
        ([("Shot", None), ("Goal", None), ("pass", None), ("Goal", None)], [True, True]),
        ([("SET PIECE", "PENALTY"), ("SHOT", "GOAL"), ("shot_penalty", "success")], []),
        ([("shot", "own goal"), ("goal kick", "success"), ("free throw", "made")], []),
    ],
)
def test_shots_and_goals_in_each_providers_words(rows, goals):
    found = attempts.shots_taken(replace(match(), events=events(*(("home", *r) for r in rows))))
    assert found["success"].to_list() == goals


def test_a_pass_with_no_outcome_came_off_if_its_team_acts_next():
    table = events(
        *[("home", "pass", None), ("home", "pass", None), ("away", "cross", "complete")],
        *[
            ("home", "BALL LOST", "INTERCEPTION"),
            ("home", "pass", "unknown"),
            ("home", "pass", None),
        ],
    )
    found = attempts.passes(replace(match(), events=table), SOCCER)
    assert found.success.tolist() == [True, False, True, False]
    assert found.scenes.attacking[:, 0].tolist() == [True, True, False, True]


def test_a_shot_has_its_traits():
    rows = [("home", "pass", "corner"), ("home", "shot", "head-saved"), ("away", "shot", None)]
    table = events(*rows, *[("home", "pass", None)] * 5, ("home", "shot", None))
    found = attempts.shots(replace(match(), events=table), SOCCER)
    assert found.traits.tolist() == [[True, True], [False, False], [False, False]]


def test_a_shot_logged_late_is_judged_where_it_was_taken():
    game = match()
    [shot] = attempts.shots_taken(game).head(1).to_dicts()
    late = game.events.with_columns(pl.col("start_frame") + 8)
    place = attempts.shots(replace(game, events=late), SOCCER).scenes.ball[0]
    assert place == pytest.approx([shot["start_x"], shot["start_y"]], abs=2)


def test_over_a_line_every_touch_of_a_scoring_possession_succeeds():
    table = events(
        *[("away", "pass", "fail"), ("home", "pass", None), ("home", "goal", None)],
        ("home", "pull", None),
        sport="ultimate",
    )
    found = attempts.shots(replace(match("ultimate"), events=table), SPORTS["ultimate"])
    assert found.success.tolist() == [False, True, True, False]


def test_the_sports_table_names_shots_and_passes_too():
    table = events(
        *(("home", kind, None) for kind in ("Made Shot", "layup", "Missed Shot")),
        sport="basketball",
    )
    taken = attempts.shots_taken(replace(match("basketball"), events=table))
    assert taken["success"].to_list() == [True, False, False]
    table = events(
        ("home", "huck", None), ("home", "dump", None), ("away", "catch", None), sport="ultimate"
    )
    found = attempts.passes(replace(match("ultimate"), events=table), SPORTS["ultimate"])
    assert found.success.tolist() == [True, False]


def test_a_tackle_assist_does_not_fail_the_pass_before_it():
    game = match("rugby")
    sent = game.events.select(EVENT_SCHEMA.names())
    sent = sent.with_columns(subtype=None, to=None).cast(EVENT_SCHEMA)
    assists = sent.filter(type="pass").with_columns(
        pl.col("team").replace(["home", "away"], ["away", "home"]), type=pl.lit("Tackle Assist")
    )
    both = pl.concat([sent, assists]).sort("period", "start_time", maintain_order=True)
    rugby = SPORTS["rugby"]
    plain, assisted = (
        attempts.passes(replace(game, events=labelled(table, rugby.vocabulary, {})), rugby).success
        for table in (sent, both)
    )
    assert plain.sum() > 5 and assisted.tolist() == plain.tolist()


def test_a_users_classes_decide():
    classes = {"Zuspiel": "give", "Schuss": "shot", "Tor": "score", "cross": "none"}
    kinds = ("Zuspiel", "cross", "Schuss", "Tor", "Schuss")
    game = replace(
        match(), events=events(*(("home", kind, None) for kind in kinds), classes=classes)
    )
    assert attempts.passes(game, SOCCER).success.tolist() == [True]
    assert attempts.shots(game, SOCCER).success.tolist() == [True, False]
