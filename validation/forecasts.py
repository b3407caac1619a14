"""The tables and the plot of docs/validation/forecasts.md.

    python -m validation.forecasts DATA RESULTS [--nba FOLDER] [--only koeln]

Each finished training is kept as a file in RESULTS, so a stopped run goes on where it left off.
"""

import argparse
import json
from pathlib import Path

from services.analyses.forecast.plots import by_model
from services.rendering.formats import Picture
from testkit.data import ROOT
from validation import forecast_tables
from validation.datasets.forecast_data import load
from validation.forecast_runs import HORIZONS, Record, run, steps

PLOT = ROOT / "docs/images/forecast-gains.png"


def compute(data: Path, results: Path, name: str, horizon: int) -> dict[str, Record]:
    records = {}
    for step in steps(name):
        path = results / f"{name}-{horizon}-{step}.json"
        if not path.exists():
            path.write_text(json.dumps(run(load(data, name), horizon, step)))
        records[step] = json.loads(path.read_text())
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--nba", type=Path, help="SocialVAE's data/nba")
    parser.add_argument("--only", nargs="+", choices=HORIZONS, default=list(HORIZONS))
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        data = arguments.nba if name == "nba" else arguments.data
        if data is None:
            print("The NBA is left out, as --nba is not given.")
            continue
        records = {h: compute(data, arguments.results, name, h) for h in HORIZONS[name]}
        print(f"## {name}", *forecast_tables.tables(records), sep="\n\n", flush=True)
        if name == "nba":
            parts = [forecast_tables.compared(*each) for each in records.items()]
            PLOT.write_bytes(by_model(parts, "Basketball", True, Picture(width=1000)))


if __name__ == "__main__":
    main()
