"""The tables and the plot of docs/validation/forecasts.md.

    python -m validation.forecasts DATA RESULTS [--only koeln]

Each finished search is kept as a file in RESULTS, so a stopped run goes on where it left off.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from models.forecast import play, windows
from models.forecast.play import CausalPlay
from models.forecast.settings import NETWORKS, Candidate, Search, TrainingSchedule, candidate_groups
from models.forecast.training import Training
from models.forecast.windows import FOLDS, InputKind
from services.analyses.forecast.plots import by_model
from services.rendering.formats import Picture
from testkit import koeln
from testkit.data import ROOT
from testkit.koeln import unzipped
from testkit.reading import read
from validation import forecast_extras, forecast_tables
from validation.forecast_tables import Record

HORIZONS = (16, 32, 64, 128)
DATA_SETS: dict[str, tuple[InputKind, ...]] = {
    "koeln": ("univariate", "multivariate"),
    "aleague": ("univariate",),
    "ufatrack": ("univariate", "multivariate"),
}
SEARCH = Search(candidates=2, widths=[16], layers=[1], dropouts=[0], learning_rates=[5e-3, 1.5e-2])
EPOCH_WINDOWS = {"koeln": 1024, "ufatrack": 1024, "aleague": 2048}
MAX_EPOCHS = 16
DEFAULT_SCHEDULE = TrainingSchedule(max_epochs=MAX_EPOCHS, epoch_windows=2048)
PLOT = ROOT / "docs/images/forecast-gains.png"

_simulated = cache(forecast_extras.simulated)


@cache
def load(data: Path, name: str) -> CausalPlay:
    if name == "koeln":
        return play.from_match(koeln.match(data / "soccer/koeln-bayern-20min"))
    if name == "ufatrack":
        files = unzipped(data / "ultimate/ufatrack", "*.csv.gz")
        return play.from_match(read(files, sport="ultimate", provider="ufatrack"))
    matches = [
        read(
            unzipped(folder, "tracking.*"),
            unzipped(folder, "events.*"),
            **json.loads((folder / "options.json").read_text()),
        )
        for folder in sorted((data / "soccer/aleague-ball").glob("[0-9]*"))
    ]
    return play.join([play.from_match(match) for match in matches])


def _train(
    tracking: CausalPlay,
    horizon: int,
    fold: int,
    group: list[Candidate],
    schedule: TrainingSchedule,
) -> Record:
    training = Training(windows.split(windows.examples(tracking, horizon), fold), [group], schedule)
    for _ in training.run():
        pass
    trained, test = training.result(), training.test
    record = {
        "windows": [len(training.train), len(training.validation), len(test)],
        "trials": [outcome.model_dump() for outcome in trained.trials],
        "baselines": [outcome.model_dump() for outcome in trained.baselines],
    }
    if group[0].architecture == "default":
        errors = trained.forecaster.predict(test).progress[:, -1] - test.future()[:, -1, 0]
        record["errors"] = [errors.tolist(), training.linear_errors.tolist()]
        record["blocks"] = training.blocks.tolist()
    return record


def _extras(data: Path, name: str, horizon: int) -> Record:
    tracking = load(data, name)
    extras = {
        "PPCF around the ball": forecast_extras.control,
        "A-League ball": forecast_extras.pretrained(load(data, "aleague"), horizon),
        "Simulated match": forecast_extras.pretrained(_simulated(tracking.sport), horizon),
    }
    return {"gains": forecast_extras.gains(tracking, horizon, extras)}


def _steps(data: Path, name: str, horizon: int) -> Iterator[tuple[str, Callable[[], Record]]]:
    def train(
        group: list[Candidate], schedule: TrainingSchedule, fold: int = 0
    ) -> Callable[[], Record]:
        return lambda: _train(load(data, name), horizon, fold, group, schedule)

    schedule = TrainingSchedule(max_epochs=MAX_EPOCHS, epoch_windows=EPOCH_WINDOWS[name])
    for group in candidate_groups(NETWORKS, DATA_SETS[name], SEARCH.draw(schedule.seed)):
        yield f"{group[0].architecture}-{group[0].inputs}", train(group, schedule)
    for group in candidate_groups(["pooled_ridge", "default"], DATA_SETS[name], None):
        yield f"{group[0].architecture}-{group[0].inputs}", train(group, DEFAULT_SCHEDULE)
    if "multivariate" in DATA_SETS[name]:
        (group,) = candidate_groups(["default"], ["multivariate"], None)
        for fold in range(1, FOLDS):
            yield f"fold{fold}", train(group, DEFAULT_SCHEDULE, fold)
        yield "extras", lambda: _extras(data, name, horizon)


def compute(data: Path, results: Path, name: str, horizon: int) -> dict[str, Record]:
    records = {}
    for step, work in _steps(data, name, horizon):
        path = results / f"{name}-{horizon}-{step}.json"
        if not path.exists():
            began = time.process_time()
            path.write_text(json.dumps(work() | {"seconds": time.process_time() - began}))
        records[step] = json.loads(path.read_text())
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        records = {h: compute(arguments.data, arguments.results, name, h) for h in HORIZONS}
        print(f"## {name}", *forecast_tables.tables(records), sep="\n\n", flush=True)
        if name == "koeln":
            parts = [forecast_tables.compared(*each) for each in records.items()]
            PLOT.write_bytes(by_model(parts, "Soccer", True, Picture(width=1000)))


if __name__ == "__main__":
    main()
