"""Many runs' values as distributions, and as a player's habit of going early or late."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import numpy as np
from pydantic import BaseModel, Field

from models.timing.valued_runs import Verdict

CONFIDENCE = 0.95


class Histogram(BaseModel):
    edges: list[float]
    counts: list[int]


class Distribution(BaseModel):
    count: int
    mean: float | None
    quantiles: list[float] | None = Field(description="least, 25%, median, 75% and greatest")
    histogram: Histogram

    @classmethod
    def of(cls, values: Sequence[float], low: float, high: float, bins: int) -> "Distribution":
        edges = np.linspace(low, high, bins + 1).round(6)
        counts = np.histogram(np.clip(values, low, high), edges)[0]
        return cls(
            count=len(values),
            mean=round(float(np.mean(values)), 4) if values else None,
            quantiles=np.quantile(values, np.linspace(0, 1, 5)).round(4) if values else None,
            histogram=Histogram(edges=edges, counts=counts),
        )


class VerdictCounts(BaseModel):
    early: int
    late: int
    on_time: int
    unclear: int = 0

    @classmethod
    def count(cls, verdicts: Iterable[Verdict | None]) -> "VerdictCounts":
        counts = Counter(verdicts)
        return VerdictCounts(**{name: counts[name] for name in get_args(Verdict)})


class Habit(VerdictCounts):
    """A run was early if waiting would have been better: its best shift is positive."""

    runs: int
    mean_best_shift: float | None = Field(description="s; positive for a player who goes early")
    mean_best_shift_interval: tuple[float, float] | None = Field(
        description="Student's, at 95%; null unless the best shifts differ"
    )
    early_share: float | None = Field(description="of the runs that were early or late")
    early_share_interval: tuple[float, float] = Field(description="Clopper and Pearson's, at 95%")
    tendency: Literal["early", "late", "unclear"] = Field(
        description="unclear while early_share_interval holds one half"
    )

    @classmethod
    def of(cls, best_shifts: Sequence[float], counts: VerdictCounts, max_shift: float) -> "Habit":
        from scipy.special import betaincinv, stdtrit

        shifts = np.array(best_shifts)
        tail = (1 - CONFIDENCE) / 2
        runs = len(shifts)
        early = counts.early
        late = counts.late
        low = betaincinv(early, late + 1, tail) if early else 0
        high = betaincinv(early + 1, late, 1 - tail) if late else 1
        interval = None
        if len(set(best_shifts)) > 1:
            half = stdtrit(runs - 1, 1 - tail) * shifts.std(ddof=1) / np.sqrt(runs)
            interval = (shifts.mean() + np.array([-half, half])).clip(-max_shift, max_shift)
        return cls(
            **dict(counts),
            runs=runs,
            mean_best_shift=round(shifts.mean(), 3) if runs else None,
            mean_best_shift_interval=None if interval is None else interval.round(3).tolist(),
            early_share=round(early / (early + late), 3) if early + late else None,
            early_share_interval=(round(low, 3), round(high, 3)),
            tendency="early" if low > 0.5 else "late" if high < 0.5 else "unclear",
        )
