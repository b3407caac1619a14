"""The tables of docs/validation/forecasts.md.

    python -m validation.forecasts DATA RESULTS [--only koeln] [--part paper]

Each finished search is kept as a file in RESULTS, so a stopped run goes on where it left off.
"""

import argparse
import gzip
import json
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from models.forecast import play, windows
from models.forecast.play import Play
from models.forecast.settings import NETWORKS, Candidate, Schedule, Search
from models.forecast.training import Training
from models.forecast.windows import Inputs
from tests.support import read

HORIZONS = (16, 32, 64, 128)
DATA_SETS: dict[str, tuple[Inputs, ...]] = {
    "koeln": ("univariate", "multivariate"),
    "aleague": ("univariate",),
    "ufatrack": ("univariate", "multivariate"),
}
SEARCH = Search(candidates=2, widths=[16], layers=[1], dropouts=[0], learning_rates=[5e-3, 1.5e-2])
EPOCH_WINDOWS = {"koeln": 1024, "ufatrack": 1024, "aleague": 2048}
MAX_EPOCHS = 16


def _unzipped(paths: Iterator[Path]) -> list[bytes]:
    return [gzip.decompress(path.read_bytes()) for path in sorted(paths)]


@cache
def load(data: Path, name: str) -> Play:
    if name == "koeln":
        folder = data / "soccer/koeln-bayern-20min"
        events = (folder / "events.csv").read_bytes()
        return play.from_match(read(_unzipped(folder.glob("*_tracking.csv.gz")), events))
    if name == "ufatrack":
        files = _unzipped((data / "ultimate/ufatrack").glob("*.csv.gz"))
        return play.from_match(read(files, sport="ultimate", provider="ufatrack"))
    matches = [
        read(
            _unzipped(folder.glob("tracking.*")),
            _unzipped(folder.glob("events.*")),
            **json.loads((folder / "options.json").read_text()),
        )
        for folder in sorted((data / "soccer/aleague-ball").glob("[0-9]*"))
    ]
    return play.join([play.from_match(match) for match in matches])


def _record(training: Training) -> dict[str, Any]:
    began = time.process_time()
    for _ in training.run():
        pass
    trained = training.result()
    return {
        "seconds": time.process_time() - began,
        "windows": [len(training.train), len(training.validation), len(training.test)],
        "best": trained.best.model_dump(),
        "trials": [outcome.model_dump() for outcome in trained.trials],
        "baselines": [outcome.model_dump() for outcome in trained.baselines],
    }


def search_paper(data: Path, results: Path, name: str) -> None:
    schedule = Schedule(max_epochs=MAX_EPOCHS, epoch_windows=EPOCH_WINDOWS[name])
    for horizon in HORIZONS:
        for network in NETWORKS:
            for inputs in DATA_SETS[name]:
                path = results / f"{name}-{horizon}-{network}-{inputs}.json"
                if not path.exists():
                    split = windows.split(windows.examples(load(data, name), horizon))
                    race = [
                        Candidate(architecture=network, inputs=inputs, settings=settings)
                        for settings in SEARCH.draw(schedule.seed)
                    ]
                    path.write_text(json.dumps(_record(Training(split, [race], schedule))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        search_paper(arguments.data, arguments.results, name)


if __name__ == "__main__":
    main()
