"""GPS of simulated teams that stay on the pitch at half-time, with events that name no periods."""

from functools import cache

import numpy as np
import polars as pl
import pytest

from models.domain.geography import survey, to_degrees
from models.domain.types import InputError
from models.simulation import simulate
from services.matches.gps_samples import CORNERS
from testkit.reading import read

HALF, RATE = 330, 2
MATRIX = to_degrees(*survey(CORNERS))


@cache
def halves():
    return simulate("rugby", HALF, seed=3, periods=2)


def match(pause, doing="huddle", teams=("home",), coded=True, second=lambda places: places):
    truth, rng = halves(), np.random.default_rng(0)
    first, last = np.split(truth.positions[:: 10 // RATE], 2)
    between = rng.normal(0, 2, first.shape[1:]) + rng.normal(0, 0.05, (pause * RATE, 30, 2))
    if doing == "drills":
        angle = np.arange(pause * RATE)[:, None] / 8 + rng.uniform(0, 7, 30)
        between += 10 * np.stack([np.cos(angle), np.sin(angle)], 2)
    degrees = np.concatenate([first, between, second(last)]) @ MATRIX[:2] + MATRIX[2]
    stamps = 45_717.5 + np.arange(len(degrees)) / RATE / 86_400
    files = [
        f"# Athlete: {player.id}\n"
        + pl.DataFrame(
            {"Timestamp": stamps, "Longitude": degrees[:, at, 0], "Latitude": degrees[:, at, 1]}
        ).write_csv()
        for at, player in enumerate(truth.players)
        if player.team in teams
    ]
    time = pl.col("start_time") + (pl.col("period") - 1) * (HALF + pause)
    events = [truth.events.select("type", "team", "from", time=time).write_csv()] * coded
    corners = [corner.model_dump() for corner in CORNERS]
    return read(
        files, events, sport="rugby", provider="catapult", pitch_corners=corners, video_offset=0
    )


@pytest.mark.parametrize(
    "how",
    [
        {"pause": 600},
        {"pause": 600, "teams": ("home", "away"), "coded": False},
        {"pause": 300, "doing": "drills"},
        {"pause": 70},
    ],
    ids=str,
)
def test_the_break_and_the_change_of_ends_are_found(how):
    periods = match(**how).info.periods
    assert [period.home_direction for period in periods] == ["+x", "-x"]
    assert [period.end for period in periods] == pytest.approx([HALF, HALF], abs=15)


def test_a_long_injury_is_no_break():
    assert len(match(400, second=lambda places: -places).info.periods) == 1


def shuffled(places):
    """Nobody keeps a place, so nothing shows which way the team plays."""
    parts = np.array_split(places, 30)
    return np.concatenate([np.roll(part, at * 7, axis=1) for at, part in enumerate(parts)])


@pytest.mark.parametrize("how", [{"pause": 0}, {"pause": 300, "second": shuffled}])
def test_what_the_files_cannot_settle_is_refused(how):
    with pytest.raises(InputError, match=r"options\.periods: the teams may change ends near 12:05"):
        match(**how)
