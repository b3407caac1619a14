"""Real matches' logged events, beside those detected with the log withheld."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from models.preparation.detected_events import detect_events
from testkit.datasets import koeln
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
