import json

import numpy as np
import pytest

from models.domain.types import InputError
from testkit.reading import read

HOME = {
    "teamid": 100,
    "name": "Hosts",
    "players": [{"playerid": 1, "lastname": "A", "jersey": "7"}],
}
AWAY = {"teamid": 200, "name": "Guests", "players": [{"playerid": 2, "jersey": "00"}]}
PLAYS = """\
GAME_ID,EVENTNUM,EVENTMSGTYPE,PERIOD,PCTIMESTRING,HOMEDESCRIPTION,PLAYER1_ID,PLAYER1_TEAM_ID
21,1,2,1,11:40,MISS A Jump Shot,1,100.0
21,2,4,1,11:39,,200,
21,3,3,1,11:39,A Free Throw,1,100.0
22,1,1,1,11:00,another game,1,100.0
21,4,1,5,4:00,,2,200.0
"""


def moment(tick, clock=None, period=1):
    bodies = [[-1, -1, 47 + tick / 10, 25, 5], [100, 1, 47, 25, 0], [200, 2, 94, 50, 0]]
    clock = 700 - tick * 0.04 if clock is None else clock
    return [period, 1_450_000_000_000 + 40 * tick, round(clock, 2), None, None, bodies]


def game(*plays):
    events = [{"home": HOME, "visitor": AWAY, "moments": moments} for moments in plays]
    return json.dumps({"gameid": "0021", "gamedate": "2016-01-01", "events": events})


def sportvu(tracking, events=(), **options):
    return read(tracking, events, sport="basketball", provider="sportvu", **options)


MOMENTS = [moment(tick) for tick in range(40)]


def test_overlapping_events_become_one_track_in_metres_on_the_game_clock():
    match = sportvu(game(MOMENTS[10:], [], MOMENTS[:30], [moment(9000, 240, period=5)]))
    assert match.frames.time == pytest.approx([*(20 + np.arange(40) * 0.04), 60])
    assert [player.id for player in match.info.players] == ["Home_7", "Away_0"]
    assert match.frames.positions[0].ravel() == pytest.approx([0, 0, 14.325, 7.62], abs=0.01)
    assert match.info.quality.root["repeats"].count == 20
    assert (match.info.teams["home"].name, str(match.info.date)) == ("Hosts", "2016-01-01")


def test_a_clock_that_stops_glitches_or_is_put_back_leaves_one_frame_a_moment():
    clocks = [700, 699.96, 699.96, 699.96, 0, 699.92, 699.88, 699.92, 699.88, 699.84]
    match = sportvu(game([moment(tick, clock) for tick, clock in enumerate(clocks)]))
    assert match.frames.time.tolist() == [20, 20.04, 20.08, 20.12, 20.16]
    assert match.info.quality.root["stopped_clock"].count == 5


def test_a_moment_without_the_ball_keeps_its_players():
    without = [*MOMENTS[5][:5], MOMENTS[5][5][1:]]
    frames = sportvu(game([*MOMENTS[:5], without, *MOMENTS[6:]])).frames
    assert np.isnan(frames.ball[5]).all() and not np.isnan(frames.positions[5]).any()


@pytest.mark.parametrize(
    "plays",
    [
        PLAYS,
        PLAYS.replace(",", ";").lower(),
        PLAYS.replace(":00,", ":00:00,").replace(":39", ":39:00").replace(":40", ":40:00"),
    ],
)
def test_play_by_play(plays):
    events = sportvu(game(MOMENTS), plays).events
    assert events["team", "type", "subtype", "period", "original_start_time", "from"].rows() == [
        ("home", "shot", "missed", 1, 20, "Home_7"),
        ("away", "rebound", None, 1, 21, None),
        ("home", "free throw", "made", 1, 21, "Home_7"),
        ("away", "shot", "made", 5, 60, "Away_0"),
    ]


def test_two_free_throws_are_no_repeat_and_a_bad_date_is_none():
    rows = [f"3,1,11:39,Free Throw {number} of 2,1" for number in (1, 2, 2)]
    plays = "\n".join(["EVENTMSGTYPE,PERIOD,PCTIMESTRING,HOMEDESCRIPTION,PLAYER1_ID", *rows])
    match = sportvu(game(MOMENTS).replace("2016-01-01", "0000-00-00"), plays)
    assert (len(match.events), match.info.date) == (2, None)


@pytest.mark.parametrize(
    ("tracking", "plays", "message"),
    [
        (game(MOMENTS)[:-40], (), "cut short"),
        (game([]), (), "no moments"),
        (game([[*MOMENTS[0][:5], [[100, 1, "left", 0]]]]), (), "SportVU"),
        ([game(MOMENTS), game(MOMENTS).replace("0021", "0022")], (), "another game"),
        (game(MOMENTS), PLAYS.replace("\n21,", "\n23,"), "no row of the tracking's game"),
        (game(MOMENTS), PLAYS.replace("11:40", "soon"), "row 2, column 'PCTIMESTRING'"),
        (game(MOMENTS), PLAYS.replace("PLAYER1_ID", "WHO"), "PLAYER1_ID"),
    ],
    ids=range(7),
)
def test_bad_files_are_refused_with_the_cause(tracking, plays, message):
    with pytest.raises(InputError, match=message):
        sportvu(tracking, plays)
