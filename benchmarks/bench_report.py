"""From a whole match's upload to its report, beside the upload alone, and the other exports."""

import time

from benchmarks.support import data
from benchmarks.support.harness import job_seconds, report, seconds, service


def main() -> None:
    with service() as running:
        client = running.client
        began = time.perf_counter()
        sent = client.upload("soccer", *data.whole_match(), report=True)
        read = client.wait(sent)
        ingest = time.perf_counter() - began
        client.get(f"/v1/batches/{read['batch_id']}", wait=300)
        path = f"/v1/matches/{read['match_id']}"
        client.get(f"{path}/report")
        total = time.perf_counter() - began
        ratio = f"{total / ingest:.1f} × the upload's {ingest:.2f} s"
        report("a whole soccer match, from upload to report", f"{total:.2f} s, {ratio}")
        for route in ("report", "report?format=pdf", "passes?format=sportscode"):
            taken = seconds(lambda route=route: client.get(f"{path}/{route}"), 5)
            report(f"  GET {route}", f"{taken * 1e3:.0f} ms")
        clip = {"match_id": read["match_id"], "start": 60, "end": 70}
        mp4, gif = (job_seconds(client, "clip", **clip, format=form)[0] for form in ("mp4", "gif"))
        report("  10 s as MP4", f"{mp4:.2f} s, {mp4 / gif:.2f} × the GIF's {gif:.2f} s")
