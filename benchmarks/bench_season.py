"""A season at default settings: 38 match days, each ten uploads and a batch of PPCF maps.

Every match is the same 20 real minutes.
"""

import statistics
import time

from benchmarks.support.harness import BACK_ENDS, report
from benchmarks.support.league import CLIP, await_batch, empty_cluster, start_batch
from offball.client import Client
from services.tenants import keys

ANALYSES = [{"kind": "maps", "model": "ppcf"}]
DAYS, MATCHES_A_DAY = 38, 10


def _ends(values: list[float]) -> tuple[float, float]:
    """The medians of the first and last fifths, less the first day, which warms up."""
    fifth = max(1, len(values) // 5)
    return statistics.median(values[1 : 1 + fifth]), statistics.median(values[-fifth:])


def main() -> None:
    back_end, times, memory = BACK_ENDS[-1], [], []
    with empty_cluster(back_end) as started:
        node = started.api("serve")
        started.await_start(1)
        with Client(node.url, keys.create(started.backend, "league")) as client:
            for day in map(str, range(DAYS)):
                began = time.perf_counter()
                jobs = [client.upload("soccer", *CLIP, tags=[day]) for _ in range(MATCHES_A_DAY)]
                for job in jobs:
                    client.wait(job)
                await_batch(client, start_batch(client, ANALYSES, tags=[day]))
                times.append((time.perf_counter() - began) / MATCHES_A_DAY)
                memory.append(sum(p.memory_full_info().pss for p in node.family()) / 1e6)
            began = time.perf_counter()
            skipped = await_batch(client, start_batch(client, ANALYSES))["counts"]["skipped"]
            again = time.perf_counter() - began
            stored = client.get("/v1/usage").json()["storage_bytes"]

    count = DAYS * MATCHES_A_DAY
    figure = f"{sum(times) * MATCHES_A_DAY:.0f} s, {stored / count / 1e6:.1f} MB a match"
    report(f"{count} matches of 20 minutes on {back_end}", figure)
    first, last = _ends(times)
    report(
        "  upload and maps a match, first and last fifths", f"{first:.3f} s, {last:.3f} s", "flat"
    )
    first, last = _ends(memory)
    report("  memory of all processes (PSS), likewise", f"{first:.0f} MB, {last:.0f} MB", "level")
    report(f"  the season again, {skipped} results up to date", f"{again:.1f} s")
