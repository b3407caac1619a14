"""A whole match's analysis beside its PPCF job, and a season's players beside its jobs' results.

The season is 380 uploads of one simulated minute among 20 clubs. What is stored for the players'
table does not grow with a match's length.
"""

import itertools
import json

from benchmarks.support import data
from benchmarks.support.harness import job_seconds, report, seconds, service
from benchmarks.support.league import await_batch, start_batch
from offball.client import Client
from testkit.uploads import post_match, simulated_files

CLUBS = 20


def _whole_match(client: Client, name: str, files: tuple) -> str:
    match = client.wait(client.upload("soccer", *files))["match_id"]
    maps, _ = job_seconds(client, "maps", match_id=match, model="ppcf", frames="all")
    total, _ = job_seconds(client, "analysis", match_id=match)
    report(name, f"{total:.2f} s, {total / maps:.2f} × the PPCF job's {maps:.2f} s", "2 ×")
    return match


def _reads(client: Client, match: str) -> None:
    path = f"/v1/matches/{match}"
    some = client.get(f"{path}/passes", sort="value").json()["items"][0]["id"]
    for route in ("moments", "passes", "players", "flow", f"passes/{some}"):
        taken = seconds(lambda route=route: client.get(f"{path}/{route}"), 11)
        report(f"  GET {route}", f"{taken * 1e3:.1f} ms")


def _season(client: Client) -> None:
    fixtures = list(itertools.permutations(range(CLUBS), 2))
    for home, away in fixtures:
        options = json.dumps({"team_names": {"home": f"Club {home}", "away": f"Club {away}"}})
        last = post_match(client, simulated_files(seconds=60), options=options)
    client.wait(last)
    await_batch(client, start_batch(client, [{"kind": "analysis"}]))

    def results() -> None:
        for job in client.jobs(kind="analysis"):
            client.get(f"/v1/jobs/{job['id']}/result")

    table = seconds(lambda: client.get("/v1/players", limit=1000).json(), 7)
    count = client.get("/v1/players").json()["total"]
    report(f"{count} players over {len(fixtures)} matches", f"{table * 1e3:.0f} ms")
    for what, other, target in (
        ("listing their jobs and results", seconds(results), "2 ×"),
        ("listing the jobs alone", seconds(lambda: client.jobs(kind="analysis"), 7), ""),
    ):
        report(f"  against {what}", f"{table / other:.2f} × its {other * 1e3:.0f} ms", target)


def main() -> None:
    with service() as running:
        client = running.client
        _reads(client, _whole_match(client, "a whole soccer match", data.whole_match()))
        _whole_match(client, "  with no events", data.whole_match()[:1])
        report("  the largest process's memory", f"{running.peak_bytes / 1e6:.0f} MB", "1 GB")
    with service() as running:
        _season(running.client)
