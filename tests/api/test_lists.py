"""Lists as files, and queries that a route does not take."""

import io
import json

import polars as pl
import pytest

from api.lists import Listing
from offball.client import OffballError
from services.storage.paging import Paging
from testkit.uploads import upload
from tests.plays import PARAMS, gap_play

MAPS = {"kind": "maps", "model": "ppcf", "grid": {"nx": 4, "ny": 4}}


@pytest.fixture(scope="module")
def client(shared_service):
    with shared_service("sqlite").client() as client:
        yield client


@pytest.fixture(scope="module")
def match(client):
    match_id = upload(client, [("tracking", ("play.csv", gap_play()))], name="=1+1")
    client.wait(client.run("timing", match_id=match_id, params=PARAMS))
    return f"/v1/matches/{match_id}"


def test_every_list_comes_as_csv_and_parquet(client, match):
    batch = client.request("POST", "/v1/batches", json={"analyses": [MAPS]}).headers["Location"]
    client.get(batch, wait=60)
    schedule = {"cron": "0 3 1 1 *", "batch": {"analyses": [MAPS]}}
    client.request("POST", "/v1/schedules", json=schedule)
    lists = [f"/v1/{name}" for name in ("matches", "jobs", "batches", "schedules", "forecasters")]
    for path in (*lists, f"{batch}/items", f"{match}/runs"):
        items = client.get(path).json()["items"]
        text = pl.read_csv(client.get(path, format="csv").content)
        typed = pl.read_parquet(client.get(path, format="parquet").content)
        assert len(text) == len(typed) == len(items), path
        assert text.columns == typed.columns == list(items[0] if items else typed.columns), path
        assert text.columns
    assert typed.to_dicts() == items
    assert json.loads(text["v_scenario"][0]) == items[0]["v_scenario"]
    assert pl.read_csv(client.get("/v1/matches", format="csv").content)["name"][0] == "'=1+1"


def test_a_table_keeps_its_text_as_text_and_pages_as_json():
    table = pl.DataFrame(
        {"type": pl.Series(["=a", "b"], dtype=pl.Categorical), "path": [[1], None]}
    )
    assert Listing("csv", Paging()).of_table(table, "t").body == b"type,path\n'=a,[1]\nb,\n"
    page = json.loads(Listing("json", Paging(limit=1)).of_table(table, "t").body)
    assert page == {"items": [{"type": "=a", "path": [1]}], "total": 2, "next_offset": 1}


def test_a_saved_list_has_every_row(shared_service, tmp_path):
    with shared_service("sqlite").client() as client:
        match_id = upload(client, [("tracking", ("play.csv", gap_play()))])
        runs = [{"player": "Home_2", "start": 5, "end": 6}] * 130
        client.wait(client.run("timing", match_id=match_id, runs=runs, max_shift=0.1))

        def saved(name, **query):
            return client.save(
                f"/v1/matches/{match_id}/runs", tmp_path / name, **query
            ).read_bytes()

        assert len(pl.read_csv(saved("runs.csv"))) == 130
        assert len(pl.read_parquet(io.BytesIO(saved("runs.parquet")))) == 130
        assert [run["id"] for run in json.loads(saved("runs.json"))["items"]] == list(range(130))
        assert len(pl.read_csv(saved("top.csv", limit=5))) == 5
        assert json.loads(saved("runs.json"))["choices"] == {"runs": "...", "max_shift": 0.1}


@pytest.mark.parametrize(
    ("path", "name", "query"),
    [
        ("/runs", "runs.xlsx", {}),
        ("/runs", "runs.csv", {"format": "json"}),
        ("/runs?format=parquet", "runs.csv", {}),
        ("", "match.csv", {}),
        ("/playback", "play.json", {"start": 0, "end": 1}),
    ],
)
def test_no_suffix_gets_another_formats_bytes(client, match, tmp_path, path, name, query):
    with pytest.raises(OffballError, match="format"):
        client.save(match + path, tmp_path / name, **query)
    assert not (tmp_path / name).exists()


def test_a_route_with_one_format_is_saved_under_its_suffix(client, match, tmp_path):
    assert json.loads(client.save(match, tmp_path / "match.json").read_text())["name"] == "=1+1"
    for name in ("play.safetensors", "play.bin"):
        file = client.save(f"{match}/playback", tmp_path / name, start=0, end=1)
        assert b"__metadata__" in file.read_bytes()


def test_a_misspelt_or_doubled_query_is_refused(client, match):
    with pytest.raises(OffballError, match=r"teem: .* did you mean `team`"):
        client.get(f"{match}/runs", teem="home")
    with pytest.raises(OffballError, match="team: is given twice"):
        client.get(f"{match}/runs", team=["home", "away"])
    assert client.get(f"{match}/runs", player=["Home_1", "Home_2"]).json()["total"] == 1
    assert client.http.get("/readyz?full=1").status_code == 422
