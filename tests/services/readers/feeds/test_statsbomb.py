import json
from importlib.resources import files

import numpy as np
import pytest

from models.calibration import attempts
from models.domain.types import InputError
from models.sports import SPORTS
from testkit.reading import read

RED, BLUE = {"id": 1, "name": "Red"}, {"id": 2, "name": "Blue"}


def event(index, kind, team, location, second, **more):
    named = {"type": {"id": 0, "name": kind}, "team": team, "possession_team": team}
    when = {"id": f"e{index}", "index": index, "period": 1, "timestamp": f"00:01:{second:06.3f}"}
    player = {"id": 10 * team["id"], "name": f"{team['name']} ten"}
    return named | when | {"player": player, "location": location} | more


def figure(x, y, teammate=False, **more):
    return {"location": [x, y], "teammate": teammate} | more


KEEPER = {"player": {"id": 11, "name": "Red keeper"}, "position": {"id": 1}}
SHOT = {"outcome": {"id": 0, "name": "Goal"}, "freeze_frame": [figure(120, 44, **KEEPER)]}
EVENTS = [
    event(1, "Pass", RED, [60, 40], 1, **{"pass": {"end_location": [102, 18]}}),
    event(2, "Carry", RED, [102, 18], 1),
    event(3, "Dribble", RED, [100, 20], 2),
    event(4, "Shot", BLUE, [108, 40], 9, shot=SHOT),
]
FRAMES = [
    {"event_uuid": f"e{index}", "freeze_frame": [figure(*actor, True, actor=True), *others]}
    for index, actor, others in (
        (1, (60, 40), [figure(114, 50, keeper=True), figure(0, 0, True)]),
        (2, (102, 18), [figure(110, 30)]),
        (3, (20, 60), [figure(10, 50)]),
    )
]


def statsbomb(events=EVENTS, frames=FRAMES, **options):
    meta = [json.dumps(frames)] if frames else []
    return read([], json.dumps(events), meta, provider="statsbomb", **options)


def places(match, frame):
    pairs = zip(match.info.players, match.frames.positions[frame].astype(float), strict=True)
    return {p.id: xy.round(2).tolist() for p, xy in pairs if not np.isnan(xy[0])}


def test_each_event_with_a_freeze_frame_is_a_scene_with_the_home_team_attacking_right():
    match = statsbomb()
    assert match.events["start_frame"].to_list() == [0, 1, None, 2]
    assert match.frames.time.tolist() == [61, 61.001, 69]
    first = {"Home_10": [0, 0], "Home_unknown1": [-52.5, 34], "Away_unknown_keeper": [47, -9.16]}
    assert places(match, 0) == first
    assert places(match, 2) == {"Away_20": [-41.5, 0], "Home_11": [-52.5, 3.66]}
    scenes = match.frames.scenes(match.info.players)
    assert scenes.direction.tolist() == [1, 1, -1] and not scenes.velocities.any()
    assert (
        scenes.keeper.sum(1).tolist() == [1, 0, 1] and (scenes.holder & scenes.present).sum() == 3
    )
    assert match.events["end_x", "end_y"].row(0) == pytest.approx((36, 20.16))
    assert match.info.quality.root["freeze_frames"].count == 1


def test_shot_freeze_frames_are_enough_and_an_option_names_the_home_team():
    match = statsbomb(frames=None, team_names={"home": "BLUE FC"})
    assert places(match, 0) == {"Home_20": [41.5, 0], "Away_11": [52.5, -3.66]}
    assert match.info.teams["away"].name == "Red"


def test_order_repeats_and_a_byte_order_mark_change_nothing():
    text = json.dumps(EVENTS[::-1] + EVENTS[:1], indent=1).encode("utf-8-sig")
    match = read([], [json.dumps(FRAMES), text], provider="statsbomb")
    assert match.events.equals(statsbomb().events)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"events": EVENTS[:3]}, "1 teams"),
        ({"events": [*EVENTS, EVENTS[0] | {"timestamp": "soon"}]}, "item 5.*timestamp"),
        ({"events": [*EVENTS[:3], EVENTS[3] | {"shot": {}}], "frames": None}, "send the 360 JSON"),
        ({"frames": [FRAMES[0] | {"event_uuid": "other"}]}, "no frame of an event"),
        ({"frames": [{"ball_x": 1}]}, "is not StatsBomb's"),
        ({"limits": {"max_events": 3}}, "MAX_EVENTS"),
        ({"limits": {"max_people": 3}}, "MAX_PEOPLE"),
    ],
)
def test_bad_files_are_refused_with_the_cause(changes, message):
    with pytest.raises(InputError, match=message):
        statsbomb(**changes)


def test_turkey_against_italy():
    events, *meta = (
        files("kloppy").joinpath(f"tests/files/statsbomb_3788741_{part}.json").read_bytes()
        for part in ("event", "360", "lineup")
    )
    match = read([], events, meta, provider="statsbomb")
    assert [club.name for club in match.info.teams.values()] == ["Turkey", "Italy"]
    assert match.info.playable_frames > 3000
    shots = attempts.shots(match, SPORTS["soccer"])
    scorers = [match.info.players[at] for at in shots.scenes.holder[shots.success].argmax(1)]
    assert [player.id for player in scorers] == ["Away_17", "Away_10"]
    assert (shots.scenes.ball_advance > 15).all()
    keeper = shots.scenes.keeper & ~shots.scenes.attacking
    assert keeper.any(1).all() and (shots.scenes.advance[keeper] > 45).all()
