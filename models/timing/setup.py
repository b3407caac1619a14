"""All that decides the values of runs."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, model_validator

from models.domain.match import MatchInfo
from models.domain.params import Detection, Params
from models.domain.pitch import Pitch
from models.domain.sport import ControlName
from models.domain.types import Ints
from models.sports import SPORTS, SportName
from models.timing import scenarios
from models.timing.detection import Spans
from models.timing.replies import Defence
from models.timing.scenarios import Runs
from models.timing.ticks import RATE, Ticks, count
from models.timing.value import CONTROLS, Valuer

MAX_SHIFT = 3.0  # s

Defenders = Literal["reply", "frozen", "nearest"]

_FLAG = TypeAdapter(bool)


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
    defenders: Defenders = Field(
        default="reply",
        description="they `reply` to the shifted run, stay `frozen` on their real tracks, or the "
        "`nearest` is shifted with it",
    )
    move_defender: bool = Field(
        default=False,
        description="without `defenders`, true chooses `nearest` and false `frozen`",
    )

    @model_validator(mode="before")
    @classmethod
    def _reconcile(cls, fields: Any) -> Any:
        """What version 0.1.0 stored has `move_defender` alone, and so keeps its meaning."""
        if not isinstance(fields, dict) or not fields.keys() & {"defenders", "move_defender"}:
            return fields
        moves = _FLAG.validate_python(fields.get("move_defender", False))
        defenders = fields.get("defenders", "nearest" if moves else "frozen")
        if moves and defenders != "nearest":
            raise ValueError("move_defender: goes only with defenders `nearest`")
        return fields | {"defenders": defenders, "move_defender": defenders == "nearest"}


class TimingSetup(Shifting):
    """A setup holds all that decides a run's values."""

    sport: SportName
    model: ControlName
    pitch: Pitch
    params: Params
    detection: Detection

    @classmethod
    def default(cls, match: MatchInfo, **choices: Any) -> Self:
        """Give the sport's own setup for a match, but for `choices`."""
        sport = SPORTS[match.sport]
        own = {"model": sport.control, "params": sport.params, "detection": sport.detection}
        return cls(**{"sport": match.sport, "pitch": match.pitch} | own | choices)

    @property
    def shifts(self) -> Ints:
        """The shifts are counted in ticks."""
        steps = count(self.max_shift) // count(self.shift_step)
        return np.arange(-steps, steps + 1) * count(self.shift_step)

    @property
    def valuer(self) -> Valuer:
        return Valuer(CONTROLS[self.model], SPORTS[self.sport].on(self.pitch), self.params)

    def set_up(self, ticks: Ticks, spans: Spans) -> Runs:
        return scenarios.set_up(ticks, spans, count(self.max_shift), self.defenders == "nearest")

    def replying(self, defence: Defence | None) -> Defence | None:
        return defence if self.defenders == "reply" else None
