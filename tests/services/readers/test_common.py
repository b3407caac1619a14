import io
import json

import numpy as np
import polars as pl
import pytest

from models.types import InputError
from tests.support import read

CLEAN = """Period,Time [s],Home_1_x,Home_1_y,Away_1_x,Away_1_y,ball_x,ball_y
1,0.0,-10.5,2.0,12.0,-3.25,-10.0,2.0
1,0.1,-10.25,2.0,,,-10.0,2.5
2,0.0,10.5,2.0,-12.0,-3.5,,
"""
EVENTS = "Team,Type,Period,Start Time [s],From\nHome,PASS,1,0.1,1\n"
HEADER, *ROWS = CLEAN.splitlines()
TABLE = pl.read_csv(io.StringIO(CLEAN))


def parquet(table):
    table.write_parquet(out := io.BytesIO())
    return out.getvalue()


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "titles and blank rows": "Match report\n\n" + CLEAN.replace("\n", "\n\n"),
    "letter case": CLEAN.upper().replace(",", " , "),
    "NA": CLEAN.replace(",,,", ",NA,NaN,").replace(",,\n", ",null,null\n"),
    "shuffled and repeated": "\n".join([HEADER, *ROWS[::-1], ROWS[0]]),
    "running clock": CLEAN.replace("2,0.0", "2,2700.0"),
    "disc": CLEAN.replace("ball", "disc"),
    "other columns": TABLE.select(*TABLE.columns[::-1], note=pl.lit("a,b")).write_csv(),
    "parquet": parquet(TABLE),
    "json rows": TABLE.write_json(),
    "json columns": json.dumps(TABLE.to_dict(as_series=False)).replace("null", "NaN"),
    "home and away": [TABLE.drop(f"{t}_1_x", f"{t}_1_y").write_csv() for t in ("Away", "Home")],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_match(form):
    match = read(FORMS[form], EVENTS)
    assert [p.id for p in match.info.players] == ["Home_1", "Away_1"]
    assert match.frames.period.tolist() == [1, 1, 2]
    assert match.frames.time.tolist() == [0, 0.1, 0]
    np.testing.assert_array_equal(match.frames.positions[:, 1, 1], [-3.25, np.nan, -3.5])
    np.testing.assert_array_equal(match.frames.ball[:, 1], [2, 2.5, np.nan])
    event = match.events.select("team", "type", "start_frame", "from").row(0)
    assert event == ("home", "pass", 1, "Home_1")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "is empty"),
        (HEADER, "has no rows"),
        (CLEAN[:-12], "cut short"),
        (CLEAN.replace("12.0,-3.25", "twelve,-3.25"), "row 2, column 'Away_1_x': 'twelve'"),
        (CLEAN.replace("Time [s]", "When"), "has no 'Time [s]' column"),
        (CLEAN.replace("Away_1_y", "z"), "'Away_1_x' has no y column"),
        (CLEAN.replace("2,0.0", "1.5,0.0"), "row 4, column 'Period'"),
        (CLEAN.replace("2.5\n", "2.5,7\n"), "row 3 has 9 cells"),
        (CLEAN.replace(".", ""), "options.unit"),
        (parquet(TABLE)[:-30], "damaged or cut short"),
        (TABLE.write_json()[:-9], "cut short"),
        (bytes(range(128, 256)), "not UTF-8"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_named_with_its_cause(content, message):
    with pytest.raises(InputError, match=r"^tracking0: ") as refusal:
        read(content)
    assert message in str(refusal.value)


@pytest.mark.parametrize("limit", ["max_frames", "max_people"])
def test_limits_name_their_setting(limit):
    with pytest.raises(InputError, match=f"OFFBALL_{limit.upper()}"):
        read(CLEAN, limits={limit: 1})


def test_units_and_origin_are_converted():
    text = "Period,Time,ball_x,ball_y\n1,0,5350,3200\n"
    assert read(text, unit="cm", origin="top-left").frames.ball.tolist() == [[1, 2]]


@pytest.mark.parametrize("seed", range(60))
def test_damage_is_read_or_refused_but_never_crashes(seed):
    rng = np.random.default_rng(seed)
    files = [FORMS[rng.choice(["clean", "semicolons", "json rows", "json columns"])], EVENTS]
    damaged = bytearray(files[seed % 2].encode())
    for at in rng.integers(len(damaged), size=rng.integers(1, 4)):
        damaged[at] = rng.choice(list(b'\n,;"-e9[}\0\xff'))
    files[seed % 2] = bytes(damaged)
    try:
        assert 1 <= read(*files).info.frames <= 4
    except InputError as error:
        assert str(error).startswith(("tracking0: ", "events1: "))


def test_metrica_is_turned_to_metres_with_y_up():
    def team(name, shirt, x):
        return (
            f",,,{name},,,\n,,,{shirt},,,\nPeriod,Frame,Time [s],Player{shirt},,Ball,\n"
            f"1,1,0.04,{x},0.25,0.5,0.5\n1,2,0.08,{x},0.25,NaN,NaN\n"
        )

    events = "Team,Type,Period,Start Time [s],From,Start X,Start Y\nAway,PASS,1,0.04,Player15,1,0\n"
    match = read([team("Home", 1, 0.1), team("Away", 15, 0.9)], events, provider="metrica")
    assert match.frames.positions[0].tolist() == [[-42, 17], [42, 17]]
    assert match.events.select("from", "start_x", "start_y").row(0) == ("Away_15", 52.5, 34)
