"""All that decides the values of runs."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, Field

from models.domain.params import Detection, Params
from models.domain.pitch import Pitch
from models.domain.sport import ControlName
from models.domain.types import Ints
from models.sports import SPORTS, SportName
from models.timing import scenarios
from models.timing.detection import Spans
from models.timing.scenarios import Runs
from models.timing.ticks import RATE, Ticks, count
from models.timing.value import CONTROLS, Valuer

MAX_SHIFT = 3.0  # s


def _whole_ticks(seconds: float) -> float:
    if abs(seconds * RATE - count(seconds)) > 1e-4:
        raise ValueError(f"must be a multiple of {1 / RATE} s")
    return count(seconds) / RATE


WholeTicks = AfterValidator(_whole_ticks)
TickSeconds = Annotated[float, Field(ge=1 / RATE, le=MAX_SHIFT), WholeTicks]


class Shifting(BaseModel):
    max_shift: TickSeconds = Field(default=1, description="s, earlier and later")
    shift_step: TickSeconds = Field(default=0.1, description="s")
    window: TickSeconds = Field(
        default=1, description="s of V_frame in V_scenario's moving average"
    )
    move_defender: bool = Field(
        default=False, description="also shift the defender who is nearest as the run starts"
    )


class TimingSetup(Shifting):
    """A setup holds all that decides a run's values."""

    sport: SportName
    model: ControlName
    pitch: Pitch
    params: Params
    detection: Detection

    @property
    def shifts(self) -> Ints:
        """The shifts are counted in ticks."""
        steps = count(self.max_shift) // count(self.shift_step)
        return np.arange(-steps, steps + 1) * count(self.shift_step)

    @property
    def valuer(self) -> Valuer:
        return Valuer(CONTROLS[self.model], SPORTS[self.sport].on(self.pitch), self.params)

    def set_up(self, ticks: Ticks, spans: Spans) -> Runs:
        return scenarios.set_up(ticks, spans, count(self.max_shift), self.move_defender)
