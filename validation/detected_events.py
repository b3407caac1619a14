"""Detected events against the providers' own: python -m validation.detected_events FOLDER

FOLDER holds koeln-bayern-20min and metrica-epts-84s. The detector's thresholds were chosen on the
first ten minutes of Köln alone.
"""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from models.domain.actions import action_is, failed, is_pass, is_restart
from models.preparation.detected_events import detect_events
from testkit import koeln
from testkit.event_matching import agreement
from testkit.reading import read

DFL_LATE = 1.0  # s
CHOSEN_UNTIL = 600  # s


def parts(folder: Path) -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame, float]]:
    """Yield a name, the logged events, those detected with the log withheld, and its lateness."""
    own = folder / "koeln-bayern-20min"
    logged = koeln.match(own).events
    found = detect_events(read(koeln.unzipped(own, "*_tracking.csv.gz")))
    early = pl.col("original_start_time") < CHOSEN_UNTIL
    yield "Köln, 0 to 10 min (chosen on)", logged.filter(early), found.filter(early), DFL_LATE
    yield "Köln, 10 to 20 min (held out)", logged.filter(~early), found.filter(~early), DFL_LATE
    yield "Köln, all", logged, found, DFL_LATE
    tracking, events, meta = (
        gzip.decompress((folder / "metrica-epts-84s" / name).read_bytes())
        for name in ("tracking.txt.gz", "events.json.gz", "metadata.xml.gz")
    )
    found = detect_events(read(tracking, (), meta, provider="metrica_epts"))
    yield (
        "Metrica (held out)",
        read(tracking, events, meta, provider="metrica_epts").events,
        found,
        0,
    )


def main(folder: Path) -> None:
    print("| Data | Passes | Precision | Recall | F1 | Same outcome | Shots | Restarts |")
    for name, logged, found, late in parts(folder):
        passes, shots, restarts = (
            agreement(logged.filter(kind), found.filter(kind), late)
            for kind in (is_pass, action_is("shot"), is_restart)
        )
        same = passes.pairs.select(failed == pl.col("outcome_found").ne_missing("success"))
        scores = " | ".join(f"{x:.3f}" for x in (passes.precision, passes.recall, passes.f1))
        others = " | ".join(
            f"{len(own.pairs)} of {own.logged}, and {own.detected - len(own.pairs)} more"
            for own in (shots, restarts)
        )
        print(f"| {name} | {passes.logged} | {scores} | {same.mean().item():.0%} | {others} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
