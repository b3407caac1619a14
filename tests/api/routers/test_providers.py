"""Each provider's sample, from upload to map."""

import pytest

from testkit.provider_files.samples import SAMPLES


def test_the_list_says_which_files_each_provider_needs(sqlite_client):
    answer = sqlite_client.http.get("/v1/providers").json()
    tracking, events = ({p["name"]: p["files"] for p in answer[key]} for key in answer)
    assert {sample.provider for sample in SAMPLES.values()} | {"cdf"} <= tracking.keys()
    assert list(tracking["tracab"]) == ["tracking", "meta"]
    assert "F7" in events["opta"]["meta"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_yields_maps_with_the_right_direction_and_keepers(sqlite_client, name):
    client, sample = sqlite_client, SAMPLES[name]
    files = map(sample.paths, ("tracking", "events", "meta"))
    match = client.wait(client.upload("soccer", *files, provider=sample.provider))
    if sample.directions:
        assert [own["home_direction"] for own in match["periods"]] == sample.directions.split()
        assert [own["id"] for own in match["players"] if own["keeper"]] == sample.keepers.split()
    assert bool(match["events"]) == bool(sample.events)
    job = client.run("maps", match_id=match["match_id"], model="ppcf", frames={"rate": 1})
    assert client.wait(job)["frames"] > 0
