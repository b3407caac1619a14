import json
import re

import numpy as np
import pytest

from models.domain.types import InputError
from testkit.provider_files import written
from testkit.provider_files.clip import Clip
from tests.services.readers.reading import recording

CLIP = Clip(np.array([[[-40, 1], [-9, 2], [40, 3], [9, 4]]]), np.array([[-8, 2]]), [0], frames=3)
_, [TRACKING], [META] = written("cdf", CLIP)
LATER = TRACKING.partition("\n")[2]  # starts at the second frame


def event(**members):
    shared = {"time": "2024-05-04T16:00:00.040Z", "period": "second_half", "team_id": "HOME"}
    return json.dumps({"event": shared | {"player_id": "p1002", "x": -9, "y": 2} | members}) + "\n"


@pytest.mark.parametrize("version", ["0.2", "0.3"])
@pytest.mark.parametrize("whole_seconds", [False, True])
def test_a_clip_keeps_its_clock_in_either_version(version, whole_seconds):
    meta = META
    if version == "0.2":
        meta = meta.replace("venue", "stadium").replace("frame_id_start", "start_frame_id")
    meta = meta.replace('"jersey_number":2', '"jersey_number":2.0')
    found, _ = recording("cdf", re.sub(r"\.\d+Z", "Z", LATER) if whole_seconds else LATER, meta)
    assert found.time.tolist() == [0.04, 0.08, 0, 0.04, 0.08]
    assert found.pitch.length == 105
    assert (found.players[1].id, found.players[1].provider_id) == ("Home_2", "p1002")


def test_with_no_meta_players_go_by_their_ids():
    found, quality = recording("cdf", TRACKING)
    assert found.players[0].id == "Home_p1001"
    assert quality["clock"].count == 2
    with pytest.raises(InputError, match="timestamps do not tell frames apart"):
        recording("cdf", re.sub(r"\.\d+Z", "Z", TRACKING))


def test_events():
    received = {"receiver_id": "p1001", "receiver_time": "2024-05-04T18:00:00.080+02:00"}
    events = [
        event(type="pass", sub_type="throw_in", is_successful=False, **received),
        event(type="shot", outcome_type="successful"),
        event(type="defending", sub_type="clearance"),
        event(type="referee", sub_type="final_whistle", team_id=None, player_id=None),
    ]
    table = recording("cdf", TRACKING, META, "".join(events))[0].events
    assert table.select("team", "type", "subtype", "from").rows() == [
        ("home", "pass", "throw_in-failed", "Home_2"),
        ("home", "shot", "goal", "Home_2"),
        ("home", "clearance", None, "Home_2"),
        (None, "final_whistle", None, None),
    ]
    first = table.select("period", "start_time", "end_time", "to", "start_x").row(0)
    assert first == (2, 0.04, 0.08, "Home_1", -9)
