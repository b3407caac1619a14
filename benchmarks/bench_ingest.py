"""A whole match at 25 Hz in each provider's layout, from the upload's start to the stored match.

The frames are a real minute, repeated. Tracab and Second Spectrum are also read by kloppy, in the
provider's own coordinates, which spares it any conversion.
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support import data
from benchmarks.support.harness import Service, report, service
from testkit.provider_files import LAYOUTS
from testkit.provider_files.clip import Clip

SCENES = 750
AGAINST_KLOPPY = ("tracab", "secondspectrum")


def whole_match() -> Clip:
    frames = data.koeln().frames[:SCENES]
    return Clip(frames.positions, frames.ball, frames.possession.clip(0), data.WHOLE_MATCH // 2)


def write(layout: str, clip: Clip, folder: Path) -> tuple[list[Path], list[Path]]:
    paths: tuple[list[Path], list[Path]] = ([], [])
    for role, files in enumerate(LAYOUTS[layout][1](clip)):
        for number, pieces in enumerate(files):
            paths[role].append(folder / f"{role}-{number}")
            with paths[role][-1].open("w") as out:
                out.writelines(pieces)
    return paths


def _kloppy(provider: str, tracking: Path, meta: Path) -> tuple[float, int, int]:
    """Seconds, bytes of memory and frames."""
    from kloppy import secondspectrum, tracab

    load = {"tracab": tracab.load, "secondspectrum": secondspectrum.load}[provider]
    began = time.perf_counter()
    with tracking.open("rb") as raw_data, meta.open("rb") as meta_data:
        table = load(meta_data, raw_data, coordinates=provider).to_df(engine="polars")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return time.perf_counter() - began, peak, len(table)


def _ingest(layout: str, clip: Clip, running: Service, folder: Path) -> None:
    provider, client = LAYOUTS[layout][0], running.client
    tracking, meta = write(layout, clip, folder)
    running.peak_bytes, began = 0, time.perf_counter()
    match = client.wait(client.upload("soccer", tracking, meta=meta, provider=provider))
    taken, size = time.perf_counter() - began, sum(path.stat().st_size for path in tracking)
    report(
        f"{layout}: {match['frames']:,} frames in {size / 1e6:,.0f} MB",
        f"{taken:.1f} s, largest process {running.peak_bytes / 1e6:,.0f} MB",
        "1,000 MB" if provider in AGAINST_KLOPPY else "2,500 MB",
    )
    if layout in AGAINST_KLOPPY:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            theirs, peak, frames = pool.submit(_kloppy, provider, *tracking, *meta).result()
        what = f"{layout}: kloppy's load and to_df, {frames:,} frames"
        report(what, f"{theirs:.1f} s, {peak / 1e6:,.0f} MB; {theirs / taken:.1f}×", "5×")
    client.delete_match(match["match_id"])


def main() -> None:
    clip = whole_match()
    with service() as running:
        for layout in LAYOUTS:
            with TemporaryDirectory() as folder:
                _ingest(layout, clip, running, Path(folder))
