"""What a forecaster gives for some windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.domain.types import Floats, Ints
from models.forecast.windows import Windows


@dataclass
class Forecasts:
    """Each array has a row for each window, in metres moved, with the attack going +x."""

    progress: Floats  # steps
    # Only the default model and its ridge give the rest.
    sideways: Floats | None = None
    low: Floats | None = None  # the 80% interval of progress
    high: Floats | None = None
    slots: Ints | None = None  # each player's index in the two squads laid end to end, or NOBODY
    offsets: Floats | None = None  # players × 2: where each starts, from the ball
    runs: Floats | None = None  # players × 2 × knots
    chances: Floats | None = None  # of each future, the likeliest first
    futures: Floats | None = None  # futures × (the ball, then the players) × 2 × knots

    def keep_in_play(self, windows: Windows) -> None:
        """Stops every path just beyond the pitch's lines, or where it starts if that is further."""
        room = windows.room()
        for name, axis in (("progress", 0), ("sideways", 1), ("low", 0), ("high", 0)):
            if (values := getattr(self, name)) is not None:
                values.clip(*room[:, axis], out=values)
        least, most = room.transpose(0, 2, 1, 3)[:, :, None]
        starts = np.zeros_like(least)
        if self.offsets is not None:
            starts = np.concatenate([starts, self.offsets[..., None]], 1)
        least, most = np.minimum(least - starts, 0), np.maximum(most - starts, 0)
        if self.runs is not None:
            self.runs.clip(least[:, 1:], most[:, 1:], out=self.runs)
        if self.futures is not None:
            self.futures.clip(least[:, None], most[:, None], out=self.futures)


def joined(parts: Sequence[Forecasts]) -> Forecasts:
    names = [name for name, values in vars(parts[0]).items() if values is not None]
    return Forecasts(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})
