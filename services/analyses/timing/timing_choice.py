"""A request's choices for valuing runs, checked and completed with the sport's defaults."""

from typing import Annotated

from pydantic import Field

from models.domain.match import MatchInfo
from models.domain.params import LONGEST_RUN, Detection, Params
from models.domain.sport import ControlName
from models.domain.types import InputError
from models.sports import SPORTS, SportName
from models.timing.setup import Shifting, TimingSetup
from models.timing.ticks import LONGEST_STEP, count
from models.timing.valued_runs import NamedRun
from services.analyses.calibration.params_choice import ParamsChoice

MAX_NAMED_RUNS = 10_000


def check_continuous(match: MatchInfo, field: str, name: str, one_team: bool = False) -> None:
    """`field` and `name` are what a refusal calls the match. `one_team` lets such a match pass."""
    if not match.frame_rate or match.frame_rate < 1 / LONGEST_STEP:
        raise InputError(
            f"{field}: {name} has separate frames; this needs tracking of at least "
            f"{1 / LONGEST_STEP:g} frames a second"
        )
    alone = len({player.team for player in match.players}) == 1
    if not match.playable_frames and not (one_team and alone):
        raise InputError(
            f"{field}: no frame of {name} has a ball, a team in possession and both "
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

    def setup(self, match: MatchInfo, base: Params) -> TimingSetup:
        if self.shift_step > self.max_shift:
            raise InputError("shift_step: is more than max_shift")
        model = self.control(match.sport)
        return TimingSetup(
            **{name: getattr(self, name) for name in Shifting.model_fields},
            sport=match.sport,
            model=model,
            pitch=match.pitch,
            params=self.over(base, match.players),
            detection=SPORTS[match.sport].detection.overridden(self.detection),
        )


class RunsChoice(TimingChoice):
    runs: Annotated[list[NamedRun], Field(min_length=1, max_length=MAX_NAMED_RUNS)] | None = Field(
        default=None, description="value these runs, and detect none"
    )

    def check_runs(self, match: MatchInfo) -> None:
        players = {player.id for player in match.players}
        periods = {period.period: period for period in match.periods}
        for at, run in enumerate(self.runs or []):
            if run.player not in players:
                raise InputError(f"runs.{at}.player: there is no player {run.player!r}")
            if not (period := periods.get(run.period)):
                raise InputError(f"runs.{at}.period: the match has no period {run.period}")
            if not period.start <= run.start < period.end:
                tracked = (
                    f"period {run.period} is tracked from {period.start:g} to {period.end:g} s"
                )
                raise InputError(f"runs.{at}.start: {tracked}")
            if run.end is not None and not 0 < count(run.end) - count(run.start) <= count(
                LONGEST_RUN
            ):
                raise InputError(f"runs.{at}.end: must be 0.1 to {LONGEST_RUN:g} s after the start")
