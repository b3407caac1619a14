"""PPCF beside the peer's: on one core, and for a whole match through HTTP."""

import itertools
import os
import platform
import subprocess
import sys

import polars as pl

from benchmarks.support import data, peer
from benchmarks.support.harness import BACK_ENDS, report, seconds, service
from models.domain.pitch import Grid, cell_centres
from models.space.ppcf import ppcf
from models.sports import SPORTS
from services.storage.backend import Backend

BATCH = 500


def _against_peer(what: str, each: float, target: str) -> None:
    report(what, f"{each * 1e6:.1f} µs a frame, {peer.ppcf_seconds() / each:,.0f}×", target)


def _one_core() -> float:
    """Seconds a frame, in batches as a job takes them."""
    match, soccer = data.koeln(), SPORTS["soccer"]
    frames = match.frames[match.frames.playable(match.info.players)]
    points = cell_centres(Grid.over(soccer.pitch, soccer.grid))

    def every_frame() -> None:
        for at in range(0, len(frames), BATCH):
            ppcf(frames[at : at + BATCH].scenes(match.info.players), points, soccer, soccer.params)

    return seconds(every_frame, 7) / len(frames)


def _with_avx2_alone() -> float:
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    code = f"from {__name__} import _one_core; print(_one_core())"
    return float(subprocess.check_output([sys.executable, "-c", code], env=os.environ | target))


def _database_bytes(backend: Backend) -> int:
    """With its indexes and the unused parts of its pages."""
    size = {
        "postgresql": "SELECT pg_database_size(current_database())",
        "sqlite": "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
    }
    with backend.read() as db:
        return db.exec_driver_sql(size[db.dialect.name]).scalar_one()


def _through_http(back_end: str) -> None:
    tracking, events = data.whole_match()
    bare = seconds(lambda: pl.read_csv(tracking), 5)
    with service(back_end) as running:
        client, matches, results = running.client, [], []
        names = (f"copy {number}" for number in itertools.count())

        def ingest() -> None:
            job = client.upload("soccer", [tracking], [events], name=next(names))
            matches.append(client.wait(job)["match_id"])

        def compute() -> None:
            job = client.run("maps", match_id=matches.pop(), model="ppcf", frames="all")
            results.append(client.wait(job)["frames"])

        figure = f"{seconds(ingest, 7):.2f} s; Polars alone {bare:.2f} s"
        report(f"{back_end}: upload and ingest a whole match", figure, f"{3 * bare + 1:.2f} s")
        first = matches[0]
        total = seconds(compute)
        what = f"{back_end}: compute and store {results[0]:,} maps, {total:.2f} s"
        _against_peer(what, total / results[0], "20,000×")
        before = _database_bytes(running.backend)
        client.wait(client.run("maps", match_id=first, model="ppcf"))
        grown = f"{(_database_bytes(running.backend) - before) / 1e6:.1f} MB"
        report(f"{back_end}: PPCF at default settings grows the database by", grown, "30 MB")
        report(f"{back_end}: largest process", f"{running.peak_bytes / 1e6:.0f} MB", "1,000 MB")


def main() -> None:
    _against_peer("PPCF with offside and shares, one core", _one_core(), "25,000×")
    if platform.machine() == "x86_64":
        _against_peer("the same, compiled for AVX2 alone", _with_avx2_alone(), "")
    for back_end in BACK_ENDS:
        _through_http(back_end)
