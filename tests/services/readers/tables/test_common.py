import io
import json
import re

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from models.domain.types import InputError
from testkit.reading import read
from tests.services.readers.reading import recording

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


def workbook(table):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        book.add_worksheet("Notes").write("A1", "Exported on Monday")
        table.write_excel(book, "Tracking", position="B3")
    return out.getvalue()


LONG = """Period,Time [s],Team,Player,x,y
1,0.0,Home,1,-10.5,2.0
1,0.0,Away,1,12.0,-3.25
1,0.0,Ball,,-10.0,2.0
1,0.1,Home,1,-10.25,2.0
1,0.1,Referee,1,0,9
1,0.1,Ball,,-10.0,2.5
2,0.0,Home,1,10.5,2.0
2,0.0,Away,1,-12.0,-3.5
"""
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "crlf and blank rows": CLEAN.replace("\n", "\r\n\r\n"),
    "time of day": re.sub(r"(?m)^(\d),", r"\1,1\1:00:0", CLEAN),
    "utf-16": CLEAN.encode("utf-16"),
    "titles and blank rows": "Match report\n\n" + CLEAN.replace("\n", "\n\n"),
    "letter case": CLEAN.upper().replace(",", " , "),
    "NA": CLEAN.replace(",,,", ",NA,NaN,").replace(",,\n", ",null,null\n"),
    "shuffled and repeated": "\n".join([HEADER, *ROWS[::-1], ROWS[0]]),
    "running clock": CLEAN.replace("2,0.0", "2,2700.0"),
    "disc": CLEAN.replace("ball", "disc"),
    "other columns": TABLE.select(*TABLE.columns[::-1], note=pl.lit("a,b")).write_csv(),
    "row of units": CLEAN.replace("ball_y\n", "ball_y\n-,s,m,m,m,m,(m),[m]\n"),
    "rows before kick-off": CLEAN.replace("ball_y\n", "ball_y\n,,1,1,1,1,1,1\n"),
    "grouped digits": CLEAN.replace("2,0.0", '2,"2,700.0"'),
    "grouped with points": CLEAN.replace(",", ";").replace(".", ",").replace("2;0,0", "2;2.700,0"),
    "grouped with spaces": CLEAN.replace("2,0.0", "2,2\xa0700.0"),
    "minutes and seconds": CLEAN.replace("2,0.0", "2,45:00.0"),
    "milliseconds": CLEAN.replace("[s]", "[ms]").replace("1,0.1", "1,100"),
    "pandas durations": re.sub(r"(?m)^(\d),", r"\1,0 days 00:00:0", CLEAN),
    "wall clock": re.sub(r"(?m)^(\d),(...)", r"\1,2024-05-04T1\1:00:0\2+02:00", CLEAN),
    "workbook": workbook(TABLE),
    "json lines": TABLE.write_ndjson(),
    "long": LONG,
    "long, shuffled": "\n".join([LONG.split("\n")[0], *LONG.split("\n")[:0:-1]]),
    "long, whole ids": re.sub(r"(Home|Away),", r"\1_", LONG.replace("Team,", ""))
    .replace("Ball,", "ball")
    .replace("Referee,", "ref"),
    "long, as Parquet": parquet(pl.read_csv(io.StringIO(LONG))),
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
        (CLEAN.encode() + (b" " * 2**12 + b"\n") * 300 + b"2,1,\xe9,,,,,\n", "not UTF-8"),
        ("Period,Time,ball_x,ball_y\n1,0,5,5\n1,40,5,5\n1,80,5,5", "looks like milliseconds"),
        (CLEAN.replace("2,0.0", "2,0 s"), "'0 s' is not a plain number"),
        (workbook(TABLE.select("Home_1_x", "Home_1_y")), "no worksheet with a 'Period' column"),
        (LONG.replace("Referee", "Staff"), "its teams are 'Away', 'Home', 'Staff'"),
        (LONG.replace("1,0.1,Home", "1,0.1,"), "row 5, column 'Team'"),
    ],
    ids=range(18),
)
def test_a_bad_file_is_named_with_its_cause(content, message):
    with pytest.raises(InputError, match=r"^tracking0: ") as refusal:
        read(content)
    assert message in str(refusal.value)


@pytest.mark.parametrize("limit", ["max_frames", "max_people"])
def test_limits_name_their_setting(limit):
    with pytest.raises(InputError, match=f"OFFBALL_{limit.upper()}"):
        read(CLEAN, limits={limit: 1})


def test_a_long_table_may_name_its_clubs_and_players():
    text = LONG.replace("Home,1", "Zürich,=SUM(A1)").replace("Away,1", "Basel,<b>")
    events = "Team,Type,Period,Start Time [s],From\nZÜRICH,pass,1,0.1,=SUM(A1)\n"
    guessed, quality = recording("common", text)
    assert (guessed.teams["home"].name, quality["teams"].action) == ("Basel", "inferred")
    told, quality = recording("common", text, events=events, team_names={"home": "Zürich"})
    assert [player.id for player in told.players] == ["Home_=SUM(A1)", "Away_<b>"]
    assert told.events.select("team", "from").row(0) == ("home", "Home_=SUM(A1)")


def ticking(times, period=1):
    rows = (f"{period},{time:.3f},{at / 10 - 20},5,20,5,0,0" for at, time in enumerate(times))
    return "\n".join([HEADER, *rows])


@pytest.mark.parametrize("rate", [12.5, 29.97])
def test_the_rate_comes_from_the_times_and_nothing_is_padded(rate):
    info = read(ticking(np.delete(np.arange(300), [5, 6, 100]) / rate)).info
    assert info.frames == 297
    assert info.frame_rate == pytest.approx(rate, abs=0.01)


@pytest.mark.parametrize(
    ("period", "written", "kept"),
    [(1, 600, 600), (2, 600, 600), (2, 3300, 600), (1, -2, -2), (2, 2698, -2), (3, 5400, 0)],
)
def test_a_clip_keeps_its_place_in_the_period(period, written, kept):
    found, _ = recording("common", ticking(written + np.arange(50) / 10, period))
    assert (found.period[0], found.time[0]) == (period, kept)


def test_a_frame_with_only_a_ball_is_kept_and_has_no_map():
    info = read(ticking([0, 0.1]) + "\n1,0.2,,,,,0,0").info
    assert (info.frames, info.playable_frames) == (3, 2)
    assert info.quality.root["pitch"].detail.startswith("assumed 105 × 68 m")


@pytest.mark.parametrize("seed", range(20))
def test_any_mix_of_ordinary_variants_reads_as_the_clean_table(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-30, 30, (12, 6)).round(2)
    points[np.repeat(rng.random((12, 3)) < 0.2, 2, axis=1)] = np.nan
    rows = np.column_stack([np.repeat([1, 2], 6), np.tile(np.arange(6) / 10, 2), points])
    separator, mark = [(",", "."), (";", ","), ("\t", ","), ("|", ".")][rng.integers(4)]
    order, missing = rng.permutation(8), rng.choice(["", "NaN", "NA", "null"])
    lines = [[rng.choice([str.upper, str.lower, " {} ".format])(h) for h in HEADER.split(",")]]
    for row in rows[rng.permutation([*range(12), *rng.integers(12, size=3)])]:
        lines.append([f"{v:g}".replace(".", mark).replace("nan", missing) for v in row])
    ends = rng.choice(["\n", "\r\n", "\n\n"])
    text = rng.choice(["", "Export\n"]) + ends.join(
        separator.join(np.take(c, order)) for c in lines
    )
    found, _ = recording("common", (text + ends).encode(rng.choice(["utf-8-sig", "utf-16"])))
    assert found.time.tolist() == rows[:, 1].tolist()
    np.testing.assert_allclose(found.positions.reshape(12, 4), points[:, :4], atol=1e-5)
    np.testing.assert_allclose(found.ball, points[:, 4:], atol=1e-5)


def test_units_and_origin_are_converted():
    text = "Period,Time,ball_x,ball_y\n1,0,5350,3200\n"
    assert read(text, unit="cm", origin="top-left").frames.ball.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "rows",
    [
        '1,0.5,"4,950",830\n1,0.6,"4,950","-2,030"',
        "1;0,5;4.950;830\n1;0,6;4.950;-2.030",
        "1;0,500;4950,000;830,000\n1;0,600;4950,000;-2030,000",
    ],
)
def test_the_tables_decimal_mark_shows_which_groups_thousands(rows):
    header = "Period,Time,ball_x,ball_y\n".replace(",", rows[1])
    events = 'Team,Type,Period,Start Time [s]\nHome,pass,1,"1,200"\nHome,pass,1,830\n'
    found, _ = recording("common", header + rows, events=events, unit="cm")
    np.testing.assert_allclose(found.ball, [[49.5, 8.3], [49.5, -20.3]])
    assert found.events["start_time"].to_list() == [830, 1200]


@pytest.mark.parametrize("seed", range(60))
def test_damage_is_read_or_refused_but_never_crashes(seed):
    rng = np.random.default_rng(seed)
    files = [
        FORMS[rng.choice(["clean", "semicolons", "json rows", "json columns", "long"])],
        EVENTS,
    ]
    damaged = bytearray(files[seed % 2].encode())
    for at in rng.integers(len(damaged), size=rng.integers(1, 4)):
        damaged[at] = rng.choice(list(b'\n,;"-e9[}\0\xff'))
    files[seed % 2] = bytes(damaged)
    try:
        assert 1 <= read(*files).info.frames <= 6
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


def test_a_ball_marked_as_reconstructed_is_not_taken_for_a_tracked_one():
    text = "Period,Time,ball_x,ball_y,Ball Reconstructed\n1,0,1,2,false\n1,1,3,4,true\n"
    np.testing.assert_array_equal(read(text).frames.ball, [[1, 2], [np.nan, np.nan]])
