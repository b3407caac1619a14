"""A season at default settings: 38 match days, each ten uploads and a batch of PPCF maps.

Every match is the same 20 real minutes. SEASON_WHOLE=1 takes whole matches made from them,
SEASON_DAYS another number of match days, and SEASON_BACK_END=sqlite the other back end.
"""

import os
import shutil
import statistics
import time

from benchmarks import data
from benchmarks.harness import BACK_ENDS, report
from benchmarks.league import CLIP, await_batch, empty_cluster, start_batch
from offball.client import Client
from services import keys

ANALYSES = [{"kind": "maps", "model": "ppcf"}]
MATCHES_A_DAY = 10
SPARE_BYTES = 5 * 10**9  # with less disk than this, the oldest matches are deleted


def _ends(values: list[float]) -> tuple[float, float]:
    """The medians of the first and last fifths, less the first day, which warms up."""
    fifth = max(1, len(values) // 5)
    return statistics.median(values[1 : 1 + fifth]), statistics.median(values[-fifth:])


def main() -> None:
    whole, days = bool(os.environ.get("SEASON_WHOLE")), int(os.environ.get("SEASON_DAYS", 38))
    back_end = os.environ.get("SEASON_BACK_END", BACK_ENDS[-1])
    files = [[path] for path in data.whole_match()] if whole else CLIP
    times, memory, kept = [], [], []
    with empty_cluster(back_end) as started:
        node = started.api("serve")
        started.await_start(1)
        with Client(node.url, keys.create(started.backend, "league")) as client:
            for day in map(str, range(days)):
                began = time.perf_counter()
                jobs = [client.upload("soccer", *files, tags=[day]) for _ in range(MATCHES_A_DAY)]
                kept += [client.wait(job)["match_id"] for job in jobs]
                await_batch(client, start_batch(client, ANALYSES, tags=[day]))
                times.append((time.perf_counter() - began) / MATCHES_A_DAY)
                memory.append(sum(p.memory_full_info().pss for p in node.family()) / 1e6)
                while (
                    shutil.disk_usage(started.folder).free < SPARE_BYTES
                    and len(kept) > MATCHES_A_DAY
                ):
                    client.delete_match(kept.pop(0))
            began = time.perf_counter()
            skipped = await_batch(client, start_batch(client, ANALYSES))["counts"]["skipped"]
            again = time.perf_counter() - began
            stored = client.get("/v1/usage").json()["storage_bytes"]

    what = f"{days * MATCHES_A_DAY} {'whole' if whole else '20-minute'} matches on {back_end}"
    report(what, f"{sum(times) * MATCHES_A_DAY:.0f} s, {stored / len(kept) / 1e6:.1f} MB a match")
    first, last = _ends(times)
    report(
        "  upload and maps a match, first and last fifths", f"{first:.3f} s, {last:.3f} s", "flat"
    )
    first, last = _ends(memory)
    report("  memory of all processes (PSS), likewise", f"{first:.0f} MB, {last:.0f} MB", "level")
    report(f"  the season again, {skipped} results up to date", f"{again:.1f} s")
