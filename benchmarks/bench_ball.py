"""Reconstructing a whole match's ball beside ingesting that match, both through HTTP."""

import itertools
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.support import data
from benchmarks.support.harness import job_seconds, report, seconds, service
from offball.client import Client
from services.matches.gps_samples import rugby_upload

RUGBY_HALF = 2400.0
JOBS: dict[str, dict[str, Any]] = {
    "flight": {},
    "handler": {"method": "handler"},
    "causal": {"causal": True},
}


def _compare(
    client: Client, what: str, sport: str, tracking: list[Path], events: list[Path], **fields: Any
) -> None:
    matches: list[str] = []
    names = (f"{what} {number}" for number in itertools.count())

    def ingest() -> None:
        job = client.upload(sport, tracking, events, name=next(names), **fields)
        matches.append(client.wait(job)["match_id"])

    baseline = seconds(ingest)
    report(f"{what}: upload and ingest", f"{baseline:.2f} s")
    for name, request in JOBS.items():
        total, _ = job_seconds(client, "ball", match_id=matches[0], **request)
        figure = f"{total:.2f} s, {total / baseline:.2f} of the ingest"
        report(f"{what}: ball job, {name}", figure, "under 1")


def main() -> None:
    tracking, events = data.whole_match()
    rugby = rugby_upload(RUGBY_HALF, teams=("home",), periods=2)
    with service() as running, TemporaryDirectory() as folder:
        _compare(running.client, "soccer, 25 Hz", "soccer", [tracking], [events])
        paths = [Path(folder) / name for name in (*rugby.tracking, "coded.xml")]
        for path, content in zip(paths, (*rugby.tracking.values(), rugby.events), strict=True):
            path.write_bytes(content)
        options = {name: value for name, value in rugby.options.items() if name != "video_offset"}
        what, fields = "simulated rugby, 15 GPS files", {"provider": "catapult", "options": options}
        _compare(running.client, what, "rugby", paths[:-1], paths[-1:], **fields)
