"""The forecast report's plots: errors, gains on the best baseline, and importance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.forecast.comparison import Comparison, ModelErrors
from models.forecast.settings import BASELINES
from models.forecast.windows import PLAYER_FEATURES
from services.analyses.forecast.forecast_report import ForecastReport, HorizonReport
from services.core.errors import NotFoundError
from services.rendering.formats import Picture
from services.rendering.page import EDGE, MUTED, PAGE, page

NAMES = {
    "stand_still": "Stand Still",
    "constant_velocity": "Constant Velocity",
    "linear_regression": "Linear Regression",
    "lstm": "LSTM",
    "transformer": "Transformer",
    "dlinear": "DLinear",
    "patchtst": "PatchTST",
    "itransformer": "iTransformer",
    "nonstationary_transformer": "Non-stationary Transformer",
    "crossformer": "Crossformer",
    "pyraformer": "Pyraformer",
    "pooled_ridge": "Pooled ridge",
    "default": "Default",
}
_STYLES = {"univariate": ("#d9822b", "s", -0.16), "multivariate": ("#1f6fb4", "o", 0.16)}
_KEY = [
    ("■", _STYLES["univariate"][0], "Univariate"),
    ("●", _STYLES["multivariate"][0], "Multivariate"),
]
_LABELS, _TOP, _ROW, _GAP = 2.3, 1.55, 0.32, 0.25  # inches


def _plain(axes: Any, label: str) -> Any:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    axes.set_xlabel(label, size=9, color=MUTED)
    return axes


def _error(axes: Any, model: ModelErrors, row: float, colour: str, marker: str) -> None:
    if model.rmse_interval:
        axes.plot(model.rmse_interval, [row, row], color=colour, alpha=0.5)
    axes.plot(model.rmse, row, marker, color=colour, markersize=5)


def _gain(axes: Any, model: ModelErrors, row: float, colour: str, marker: str) -> None:
    gains = 100 * np.array(model.tested_gains)
    axes.plot(gains, np.full(len(gains), row), marker, color=colour, markersize=4, alpha=0.3)
    axes.plot(100 * model.gain_on_best_baseline, row, marker, color=colour, markersize=5)


def by_model(parts: Sequence[Comparison], about: str, gains: bool, picture: Picture) -> bytes:
    """Draws a panel for each horizon, with a row for each architecture."""
    present = {model.architecture for part in parts for model in part.models}
    rows = [name for name in NAMES if name in present and not (gains and name in BASELINES)]
    rows = rows or list(BASELINES)
    height = _ROW * max(len(rows), 3)
    width = max((PAGE - _LABELS - EDGE + _GAP) / len(parts) - _GAP, 0.1)
    with page(_TOP + height + 1.1, picture) as sheet:
        if gains:
            note = "faint marks are trials that did worse on validation"
            sheet.heading("Gain on the best baseline", f"{about} · held out · {note}")
        else:
            sheet.heading("Error of the last step", f"{about} · held out · 95% intervals")
        for at, part in enumerate(parts):
            left = _LABELS + at * (width + _GAP)
            axes = _plain(sheet.axes(left, _TOP, width, height), "RMSE, m")
            sheet.text(left, _TOP - 0.4, f"{part.horizon} frames", 10.5, weight="bold")
            if gains and part.mann_whitney:
                test = f"Mann-Whitney p = {part.mann_whitney.p_value:.2g}"
                sheet.text(left, _TOP - 0.17, test, 9, color=MUTED)
            for model in part.models:
                if model.architecture in rows:
                    colour, marker, shift = _STYLES[model.inputs]
                    row = rows.index(model.architecture) + shift
                    (_gain if gains else _error)(axes, model, row, colour, marker)
            best = next(m.rmse for m in part.models if m.architecture == part.best_baseline)
            axes.axvline(0 if gains else best, color=MUTED, linestyle=":", linewidth=1)
            axes.set_yticks(range(len(rows)), [NAMES[name] * (at == 0) for name in rows])
            axes.set_ylim(len(rows) - 0.5, -0.5)
            if gains:
                _plain(axes, "RMSE lower by, %")
        sheet.key(_TOP + height + 0.8, [*_KEY, ("⋮", MUTED, "Best baseline")])
        return sheet.encode()


def _importance(part: HorizonReport, about: str, picture: Picture) -> bytes:
    found = part.importance
    colour = _STYLES["multivariate"][0]
    width, height = (PAGE - 3.4) / 3, 3.6
    with page(1.3 + height + 0.7, picture) as sheet:
        notes = NAMES[found.architecture], f"{part.horizon} frames", f"{found.repeats} shuffles"
        sheet.heading("Permutation importance", " · ".join([about, *notes]))
        panels: list[tuple[str, dict[Any, float]]] = [
            ("By kind", found.kinds),
            ("By player, in shirt order", found.players),
        ]
        for at, (title, values) in enumerate(panels[: 1 + bool(found.players)]):
            axes = _plain(sheet.axes(1 + at * (width + 0.7), 1.3, width, height), "RMSE added, m")
            axes.barh(list(map(str, values)), list(values.values()), color=colour)
            axes.set_ylim(len(values) - 0.5, -0.5)
            axes.locator_params("x", nbins=4)
            axes.set_title(title, size=10.5, loc="left")
        if found.players:
            table = np.array([f.importance for f in found.features[1:]]).reshape(
                -1, len(PLAYER_FEATURES)
            )
            reach = np.abs(table).max() or 1
            axes = _plain(sheet.axes(1 + 2 * (width + 0.7), 1.3, width + 0.4, height), "")
            cells = axes.imshow(table, "RdBu", vmin=-reach, vmax=reach, aspect="auto")
            sheet.figure.colorbar(cells, ax=axes).ax.tick_params(labelsize=9)
            axes.set_xticks(range(len(PLAYER_FEATURES)), PLAYER_FEATURES)
            axes.set_yticks(range(len(table)), found.players)
            axes.set_title("By feature, m", size=10.5, loc="left")
        return sheet.encode()


def draw(report: ForecastReport, plot: str, horizon: int | None, picture: Picture) -> bytes:
    parts = [part for part in report.horizons if horizon in (None, part.horizon)]
    if not parts:
        known = ", ".join(str(part.horizon) for part in report.horizons)
        raise NotFoundError(f"horizon: this report has only {known}")
    notes = ["simulated"] * report.simulated + ["reconstructed ball"] * (report.ball != "tracked")
    about = " · ".join([report.sport.title(), *notes])
    if plot == "importance":
        return _importance(parts[-1], about, picture)
    return by_model(parts, about, plot == "gains", picture)
