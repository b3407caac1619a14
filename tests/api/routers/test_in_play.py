import io

import numpy as np
import polars as pl
import pytest
import safetensors.numpy

from models.domain.types import InputError
from services.core.queues import QUEUES
from services.matches import matches
from services.storage import chunks
from testkit.provider_files.samples import SAMPLES
from testkit.reading import read
from tests.in_process import in_process
from tests.plays import gap_play
from worker.consumer import drain

PLAY = pl.read_csv(io.StringIO(gap_play()))
LIVE = ~PLAY["Time [s]"].is_between(2, 6, closed="left")


def flagged(live="1", dead="0"):
    words = LIVE.replace_strict({True: live, False: dead})
    return PLAY.with_columns(words.alias("In Play")).write_csv()


@pytest.mark.parametrize(
    "words", [("1", "0"), ("TRUE", "FALSE"), ("Alive", "Dead"), ("1.0", "0.0")]
)
def test_the_columns_spellings(words):
    assert read(flagged(*words)).frames.in_play.tolist() == LIVE.to_list()


def test_another_word_is_refused():
    with pytest.raises(InputError, match=r"'In Play'.*is not 1, 0, true or false"):
        read(flagged(dead="half time"))


def test_a_long_table_has_the_column_too():
    rows = [f"1,{at},Home,1,0,0,{state}" for at, state in enumerate((1, 0, 1))]
    table = "\n".join(["Period,Time [s],Team,Player,x,y,In Play", *rows])
    assert read(table).frames.in_play.tolist() == [True, False, True]


def uploaded(backend, http, files, **fields):
    job = http.post("/v1/matches", data={"sport": "soccer", **fields}, files=files).json()
    for queue in QUEUES:
        drain(backend, queue)
    return matches.get(backend, "club", job["match_id"])


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_a_dead_frame_keeps_its_map_and_is_marked_everywhere(backend):
    with in_process(backend, "club") as http:
        match = uploaded(backend, http, {"tracking": flagged()})
        request = {"kind": "maps", "match_id": match.id, "model": "ppcf", "frames": "all"}
        job = http.post("/v1/jobs", json=request).json()
        for queue in QUEUES:
            drain(backend, queue)

        def get(path, **query):
            return http.get(f"/v1/matches/{match.id}/{path}", params=query).raise_for_status()

        total = http.get(f"/v1/jobs/{job['id']}/result").json()["teams"][0]["team_value"]
        assert (total["frames"], total["seconds"]) == (81, 8.1)
        for time, live in ((1, True), (3, False)):
            assert get("maps/ppcf", time=time).json()["in_play"] is live
            assert ("NOT IN PLAY" in get("maps/ppcf", time=time, format="svg").text) is not live
        playback = safetensors.numpy.load(get("playback", start=0, end=12).content)
        assert get("series/ppcf").json()["in_play"] == LIVE.to_list()
        assert playback["in_play"].tolist() == LIVE.to_list()
        assert read(get("tracking", format="csv").text).frames.in_play.tolist() == LIVE.to_list()


def test_a_match_of_chunk_format_2_gets_its_providers_flag_from_the_upload(backend):
    sample = SAMPLES["tracab"]
    files = [(role, sample.paths(role)[0].read_bytes()) for role in ("tracking", "meta")]
    with in_process(backend, "club") as http:
        match = uploaded(backend, http, files, provider="tracab")
    fresh = matches.frames(backend, match)
    released = "period time positions velocities ball possession holder keepers home_direction"
    old = {name: getattr(fresh, name) for name in [*released.split(), "restart"]}
    with backend.write() as db:
        chunks.rewrite(db, match.ingest_job, list(chunks.array_chunks("frames", old)))
    assert set(fresh.sent_in_play) == {0, 1}
    np.testing.assert_array_equal(matches.frames(backend, match).in_play, fresh.sent_in_play)
