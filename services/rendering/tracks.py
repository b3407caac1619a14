"""A window of positions and maps, as pictures and playback show them."""

from dataclasses import dataclass

import numpy as np

from models.domain.match import Frames, MatchInfo
from models.domain.pitch import Grid
from models.domain.types import Flags, Floats
from models.space.totals import FrameValues


@dataclass(frozen=True)
class Tracks:
    frames: Frames
    reconstructed: Flags  # the frame's ball
    uncertainty: Floats  # of the ball, in metres
    in_play: Flags

    @classmethod
    def plain(cls, match: MatchInfo, frames: Frames) -> "Tracks":
        """Take the match's own ball, and no uncertainty."""
        seen = ~np.isnan(frames.ball[:, 0])
        guessed = seen & (match.ball == "reconstructed")
        return cls(frames, guessed, np.zeros(len(frames), np.float32), seen)

    def arrays(self) -> FrameValues:
        arrays = {name: array for name, array in vars(self.frames).items() if name != "period"}
        # Not every browser reads float16.
        arrays["velocities"] = self.frames.velocities.astype(np.float32)
        return arrays | {"reconstructed": self.reconstructed, "uncertainty": self.uncertainty}


@dataclass(frozen=True)
class MapWindow:
    grid: Grid
    series: FrameValues
    values: Floats  # maps × rows × columns
    component: str | None = None
