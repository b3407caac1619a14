"""How near synchronised events come to their true frames.

python -m validation.synchronisation FOLDER, where FOLDER holds koeln-bayern-4min and
metrica-epts-84s.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.domain.match import Match, Recording
from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from testkit.accuracy.event_errors import Errors, annotated_errors, contents, frames_apart
from testkit.reading import read


def _prepared(match: Match, events: pl.DataFrame, synchronise: bool) -> pl.DataFrame:
    frames = match.frames
    recording = Recording(
        match.info.players, frames.period, frames.time, frames.positions, frames.ball, events
    )
    options = Options(synchronise=synchronise)
    return prepare(recording, "soccer", options, Quality()).events


def disturbed_errors(folder: Path, trials: int = 20) -> Errors:
    """Metrica's passes are logged by frame. Each trial makes them 1 ± 0.7 s late, with no ends."""
    files = [contents(folder / f"{n}.gz") for n in ("tracking.txt", "events.json", "metadata.xml")]
    match = read(*files, provider="metrica_epts", synchronise=False)
    true = match.events.filter(pl.col("start_frame").is_not_null(), pl.col("type") != "carry")
    passes, rng = true["type"] == "pass", np.random.default_rng(0)
    errors: dict[str, list[NDArray[np.float64]]] = {"as given": [], "events": [], "receptions": []}
    for _ in range(trials):
        late = pl.col("start_time") + rng.normal(1, 0.7, len(true))
        sent = true.with_columns(late).with_columns(
            pl.col("start_time").cum_max().over("period"),
            end_time=pl.lit(None, pl.Float64),
            to=pl.lit(None, pl.String),
        )
        given, found = (_prepared(match, sent, synchronise) for synchronise in (False, True))
        for name, table, column in (
            ("as given", given, "start_frame"),
            ("events", found, "start_frame"),
            ("receptions", found, "end_frame"),
        ):
            errors[name].append(
                frames_apart(table[column].filter(passes), true[column].filter(passes))
            )
    return {name: np.concatenate(values) for name, values in errors.items()}


def main(folder: Path) -> None:
    print("| data | times | count | median | mean | within 2 frames |\n" + "| --- " * 6 + "|")
    for name, measure in (
        ("koeln-bayern-4min", annotated_errors),
        ("metrica-epts-84s", disturbed_errors),
    ):
        for what, errors in measure(folder / name).items():
            figures = f"{np.median(errors):g} | {errors.mean():.2f} | {(errors <= 2).mean():.0%}"
            print(f"| {name} | {what} | {len(errors)} | {figures} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
