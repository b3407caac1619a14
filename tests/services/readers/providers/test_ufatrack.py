import gzip
import random

import numpy as np
import pytest

from models.calibration import attempts
from models.domain.types import InputError
from models.sports import SPORTS
from testkit.data import shared
from testkit.reading import read

HEADER = "frame,id,class,x,y,vx,holder"
# Three attackers at these x, each with a defender two metres to the side.
PLACES = {1: 60, 2: 75, 3: 95}


def possession(holders, places=PLACES, first=0):
    """`holders` has an id, or None, for each frame. A defender's id is the attacker's plus 3."""
    spots = {at: (x, 20) for at, x in places.items()}
    spots |= {at + 3: (x, 22) for at, x in places.items()}
    rows, disc = [], spots[1]
    for frame, holder in enumerate(holders, first):
        disc = spots.get(holder, disc)
        for at, (x, y) in spots.items():
            role = "offense" if at in places else "defense"
            rows.append(f"{frame},{at},{role},{x},{y},0,{at == holder}")
        rows.append(f"{frame},15,disc,{disc[0]},{disc[1]},0,False")
    return "\n".join([HEADER, *rows, ""])


GOAL = possession([1] * 5 + [2] * 5 + [3] * 2)
TURNOVER = possession([None] + [1] * 4 + [5] * 3, {1: 60, 2: 45, 3: 30})


def ultimate(files, provider="ufatrack", **options):
    return read(files, sport="ultimate", provider=provider, **options)


def events(match):
    return match.events.select("period", "team", "type", "from", "to", "start_time").rows()


def test_each_file_is_a_period_with_its_own_direction_and_events():
    match = ultimate([GOAL, TURNOVER])
    periods = [(p.period, p.end, p.home_direction) for p in match.info.periods]
    assert periods == [(1, 1.1, "+x"), (2, 0.7, "-x")]
    assert events(match) == [
        (1, "home", "throw", "Home_1", "Home_2", 0.4),
        (1, "home", "throw", "Home_2", "Home_3", 0.9),
        (1, "home", "goal", "Home_3", None, 1.0),
        (2, "home", "throw", "Home_1", None, 0.4),
        (2, "home", "turnover", "Home_1", None, 0.4),
        (2, "away", "recovery", "Away_5", None, 0.5),
    ]
    assert match.frames.possession.tolist() == [0] * 17 + [1] * 3
    assert match.frames.ball[0] == pytest.approx([60 - 109.73 / 2, 20 - 48.77 / 2], abs=1e-3)


def test_a_goal_in_one_file_does_not_turn_the_next():
    assert ultimate([GOAL, possession([1, 1, 2, 2])]).frames.home_direction.tolist() == [1] * 16


def test_a_throw_is_judged_before_the_disc_jumps():
    file = possession([1] * 30 + [2] * 4 + [3] * 2)
    match = ultimate([file])
    match.frames.positions[:, 0, 1] = match.frames.time
    thrown = attempts.passes(match, SPORTS["ultimate"]).scenes.positions[:, 0, 1]
    assert thrown == pytest.approx([1.7, 3])  # 15 m take 1.3 s; the second thrower had it at 3 s


def test_options_name_the_offence_and_overrule_the_direction():
    match = ultimate([GOAL, GOAL], offence={2: "away"}, home_direction={1: "-x"})
    assert [p.home_direction for p in match.info.periods] == ["-x", "-x"]
    assert [e for e in events(match) if e[2] == "goal"] == [(2, "away", "goal", "Away_3", None, 1)]


def test_a_catch_in_the_end_zone_is_no_goal_if_play_goes_on():
    match = ultimate([possession([1, 1, 3, 3, 2, 2])])
    assert match.events["type"].to_list() == ["throw", "throw"]


def test_ultimatetrack_has_its_own_rate_and_field():
    file = possession([1] * 5 + [None] * 9 + [3] * 2, {1: 50, 2: 60, 3: 77}, first=1)
    match = ultimate([file], "ultimatetrack")
    assert (match.info.pitch.length, match.info.frame_rate) == (94, 15)
    assert match.frames.ball[-1] == pytest.approx([30, 1.5])
    assert match.events.select("type", "start_frame", "end_frame").rows() == [
        ("throw", 4, 14),
        ("goal", 14, 14),
    ]


def test_a_resaved_file_reads_as_the_clean_one():
    rows = GOAL.replace(",offense", ".0,offense").splitlines()[1:] * 2
    random.Random(0).shuffle(rows)
    resaved = "\r\n".join(["\ufeffPoint 1", HEADER.title(), *rows]).replace(",", ";")
    clean, messy = ultimate([GOAL]), ultimate([resaved.replace("True", "TRUE")])
    assert np.array_equal(messy.frames.positions, clean.frames.positions)
    assert events(messy) == events(clean)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (GOAL.replace("holder", "has"), "has no 'holder' column"),
        (GOAL.replace("defense", "referee"), "row 5, column 'class': 'referee' is not one of"),
        (GOAL.replace("0,2,offense,75,20,0,False", "0,2,offense,75,20,0,True"), "two holders"),
        (GOAL + TURNOVER.partition("\n")[2], "Send each possession as a file of its own"),
        (HEADER, "has no rows"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(file, message):
    with pytest.raises(InputError, match=message):
        ultimate([file])


def test_only_ultimate_is_taken():
    with pytest.raises(InputError, match="sport=ultimate"):
        read([GOAL], provider="ufatrack")


def test_the_published_possessions():
    files = [shared(f"data/ultimate/ufatrack/2_{number}.csv.gz") for number in (1, 4, 17)]
    match = ultimate([gzip.decompress(file.read_bytes()) for file in files])
    assert [p.home_direction for p in match.info.periods] == ["-x", "-x", "+x"]
    endings = [(e[0], e[2]) for e in events(match) if e[2] in ("goal", "turnover")]
    assert endings == [(1, "goal"), (2, "turnover")]
    assert match.info.playable_frames == match.info.frames == 579 + 78 + 585
