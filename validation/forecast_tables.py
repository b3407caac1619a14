"""One data set's results as Markdown, with a column for each horizon."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from models.forecast.comparison import Comparison, compare
from models.forecast.scores import Score, score
from models.forecast.settings import BASELINES, NETWORKS
from models.forecast.training import TrialResult
from services.analyses.forecast.plots import NAMES

Record = dict[str, Any]


def _table(title: str, horizons: Iterable[int], columns: list[dict[str, str]]) -> str:
    rows = [[title, *map(str, horizons)], ["---"] * (1 + len(columns))]
    rows += [[name, *(column[name] for column in columns)] for name in columns[0]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _with_interval(value: float, interval: tuple[float, float] | None, form: str) -> str:
    around = f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else ""
    return f"{value:{form}}{around}"


def _gain(found: Score) -> str:
    return _with_interval(found.gain, found.gain_interval, ".1%")


def compared(horizon: int, records: dict[str, Record]) -> Comparison:
    own = [record for step, record in records.items() if step.endswith("variate")]
    return compare(
        horizon, [TrialResult(**each) for r in own for each in r["baselines"] + r["trials"]]
    )


def _name(architecture: str, inputs: str) -> str:
    return NAMES[architecture] + ("" if architecture in BASELINES else f", {inputs[:-7]}")


def _errors(horizon: int, records: dict[str, Record]) -> dict[str, str]:
    models = compared(horizon, records).models
    least = min(model.rmse for model in models)
    return {
        _name(model.architecture, model.inputs): ("**{}**" if model.rmse == least else "{}").format(
            f"{_with_interval(model.rmse, model.rmse_interval, '.2f')}; {model.mae:.2f}"
        )
        for model in models
    }


def _all_folds(records: dict[str, Record]) -> dict[str, str]:
    folds = [records["default-multivariate"], *(r for s, r in records.items() if "fold" in s)]
    errors, linear = np.hstack([fold["errors"] for fold in folds])
    block = np.hstack([np.add(fold["blocks"], 1000 * at) for at, fold in enumerate(folds)])
    pooled = score(errors, linear, np.unique(block, return_inverse=True)[1])
    tests = [fold["trials"][0]["test"] for fold in folds]
    coverage = np.average([t["coverage"] for t in tests], weights=[len(f["blocks"]) for f in folds])
    return {"Gain over five folds": _gain(pooled), "Coverage over five folds": f"{coverage:.0%}"}


def _summary(horizon: int, records: dict[str, Record]) -> dict[str, str]:
    comparison = compared(horizon, records)
    *others, own = comparison.models
    paper = [model for model in others if model.architecture in (*BASELINES, *NETWORKS)]
    rival, first = min(paper, key=lambda model: model.rmse), records[f"default-{own.inputs}"]
    rows = {
        "Windows: train, validation, test": ", ".join(map(str, first["windows"])),
        "Test blocks": str(max(first["blocks"]) + 1),
        "Gain on linear regression": _gain(own),
        "The paper's best on test, and its gain": (
            f"{_name(rival.architecture, rival.inputs)}: {rival.gain:.1%}"
        ),
        "Paper's models beaten": f"{sum(own.rmse < m.rmse for m in paper)} of {len(paper)}",
        "Coverage of the 80% interval": f"{own.coverage:.0%}",
        "Mean error of the 2-D path's end, m": f"{own.distance:.1f}",
    }
    if test := comparison.mann_whitney:
        medians = f"{test.multivariate_median:.2f} against {test.univariate_median:.2f}"
        rows |= _all_folds(records)
        rows["Networks' median RMSE, multi against uni"] = f"{medians}, p = {test.p_value:.2g}"
    return rows


def tables(records: dict[int, dict[str, Record]]) -> Iterator[str]:
    parts = list(records.values())
    yield _table("The default model", records, list(map(_summary, records, parts)))
    yield _table("RMSE (95% interval); MAE, in metres", records, list(map(_errors, records, parts)))
    if "extras" in parts[0]:
        gains = [{k: f"{v:.1%}" for k, v in part["extras"]["gains"].items()} for part in parts]
        yield _table("Pooled ridge's gain, with these added", records, gains)
    seconds = sum(record["seconds"] for part in parts for record in part.values())
    yield f"{seconds / 60:.1f} minutes of processor time."
