"""A request's choices for valuing runs, checked and completed with the sport's defaults."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, Field

from models.domain.params import Detection, Params
from models.domain.pitch import Pitch
from models.domain.sport import ControlName
from models.domain.types import InputError, Ints
from models.sports import SPORTS, SportName
from models.timing import scenarios
from models.timing.detection import Spans
from models.timing.scenarios import Runs
from models.timing.ticks import LONGEST_STEP, RATE, Ticks, count
from models.timing.value import CONTROLS, Valuer
from services.analyses.calibration.parameter_sets import ParamsChoice
from services.matches.matches import StoredMatch
from services.storage.backend import Backend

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
    """All that decides a run's values. The job, its scenarios and the reports go through this."""

    sport: SportName
    model: ControlName
    pitch: Pitch
    params: Params
    detection: Detection

    @property
    def shifts(self) -> Ints:
        """In ticks."""
        steps = count(self.max_shift) // count(self.shift_step)
        return np.arange(-steps, steps + 1) * count(self.shift_step)

    @property
    def valuer(self) -> Valuer:
        return Valuer(CONTROLS[self.model], SPORTS[self.sport].on(self.pitch), self.params)

    def set_up(self, ticks: Ticks, spans: Spans) -> Runs:
        return scenarios.set_up(ticks, spans, count(self.max_shift), self.move_defender)


def check_continuous(match: StoredMatch, field: str) -> None:
    if not match.frame_rate or match.frame_rate < 1 / LONGEST_STEP:
        raise InputError(
            f"{field}: match {match.id} has separate frames; this needs tracking of at least "
            f"{1 / LONGEST_STEP:g} frames a second"
        )
    if not match.playable_frames:
        raise InputError(
            f"{field}: no frame of match {match.id} has a ball, a team in possession and both "
            "teams; see the match's quality"
        )


class ControlChoice(ParamsChoice):
    model: ControlName | None = Field(
        default=None, description="the sport's usual model, if left out"
    )

    def control(self, sport: SportName) -> ControlName:
        return self.model or SPORTS[sport].control


class TimingChoice(Shifting, ControlChoice):
    detection: Detection = Detection()

    def setup(self, backend: Backend, tenant: str, match: StoredMatch) -> TimingSetup:
        if self.shift_step > self.max_shift:
            raise InputError("shift_step: is more than max_shift")
        model = self.control(match.sport)
        return TimingSetup(
            **{name: getattr(self, name) for name in Shifting.model_fields},
            sport=match.sport,
            model=model,
            pitch=match.pitch,
            params=self.for_match(backend, tenant, match, model),
            detection=SPORTS[match.sport].detection.overridden(self.detection),
        )
