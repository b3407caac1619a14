"""The timing job through HTTP: UFATrack beside the peer's PPCF, and a match beside our own."""

import itertools
from typing import Any

from benchmarks.support import data, peer
from benchmarks.support.harness import job_seconds, report, seconds, service
from offball.client import Client
from testkit.data import SHARED
from testkit.datasets.ufatrack import possession_files

PEER_FRAMES = 5


def _size(result: dict[str, Any]) -> str:
    scenarios = sum(len(run["v_scenario"]) for run in result["runs"])
    return f"{len(result['runs']):,} runs, {scenarios:,} scenarios"


def _ufatrack(client: Client, each_peer_frame: float) -> None:
    files = possession_files(SHARED / "data/ultimate/ufatrack")
    match = client.wait(client.upload("ultimate", files, provider="ufatrack"))["match_id"]
    total, result = job_seconds(client, "timing", match_id=match)
    figure = f"{total:.2f} s, {total / each_peer_frame:.1f} frames of the peer's"
    report(f"UFATrack: {_size(result)}", figure, f"{PEER_FRAMES} frames")


def _soccer(client: Client) -> None:
    match = client.wait(client.upload("soccer", *data.whole_match()))["match_id"]
    maps, _ = job_seconds(client, "maps", match_id=match, model="ppcf", frames="all")
    total, result = job_seconds(client, "timing", match_id=match)
    figure = f"{total:.2f} s, {total / maps:.2f} × the PPCF job's {maps:.2f} s"
    report(f"a whole soccer match: {_size(result)}", figure, "1 ×")

    path, ids = f"/v1/matches/{match}/runs", itertools.count(0, 7)
    start = result["runs"][0]["start"]
    for what, ask in (
        ("list the 100 runs that lost most", lambda: client.get(path, sort="lost")),
        ("a run's best scenario", lambda: client.get(f"{path}/{next(ids)}", shift="best")),
        ("a scenario's map", lambda: client.get(f"{path}/0/map", shift="best", time=start)),
    ):
        report(what, f"{seconds(ask, 21) * 1e3:.1f} ms")


def main() -> None:
    each_peer_frame = peer.ppcf_seconds()
    with service() as running:
        _ufatrack(running.client, each_peer_frame)
        _soccer(running.client)
