"""The rows of the analysis tables. Each model's fields are its table's columns, in order."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, create_model

from models.domain.actions import Action, Outcome, SetPiece
from models.domain.types import Team

AttackOutcome = Literal["goal", "shot", "lost", "stopped"]
Metres = Annotated[float, Field(description="m from the centre, as tracked")]
FrameRow = Annotated[int, Field(description="the row of the tracking, from 0")]

# Each is given for 30 minutes of possession: the opponents' for the last, and else the team's.
MEASURES = {
    "threat_offered": "shots' worth of threat that lay with the player off the ball",
    "threat_on_ball": "shots' worth of threat that lay with the player on the ball",
    "space_opened": "threat that the player's runs opened for teammates",
    "pass_value_added": "threat that the player's passes in open play gained, less what they lost",
    "chances_passed_over": "passes made while a much better one was on",
    "threat_conceded": "shots' worth of threat where the player was the first defender to arrive",
}


class MomentRow(BaseModel):
    """A moment is the most dangerous instant of one attack."""

    id: int = Field(description="the attack's place in the match, from 0")
    period: int
    time: float
    frame: FrameRow
    team: Team
    threat: float = Field(description="the chance of a shot, or a score over a line, within 10 s")
    player: str | None = Field(description="who had the ball")
    player_name: str | None
    x: Metres
    y: Metres
    free_player: str | None = Field(description="the best placed teammate whom a pass would reach")
    free_player_name: str | None
    free_threat: float | None = Field(description="the threat once that teammate has the ball")
    free_completion: float | None
    free_value: float | None
    set_piece: bool = Field(description="at or soon after a restart")
    outcome: AttackOutcome | None = Field(description="of the attack; null if a shot may be missed")
    shooter: str | None = Field(description="who shot or scored")
    shooter_name: str | None
    shot_time: float | None
    start: float = Field(description="of the attack")
    end: float


class PassRow(BaseModel):
    """Values are null where the pass has no scene with both teams and its receiver in it."""

    id: int = Field(description="its event's")
    period: int
    time: float = Field(description="when the ball left the passer")
    frame: FrameRow | None
    team: Team
    player: str | None
    player_name: str | None
    receiver: str | None = Field(description="who got it or, if it failed, whom it was meant for")
    receiver_name: str | None
    receiver_inferred: bool = Field(description="judged from the ball's path")
    completed: bool | None = Field(description="null if the data does not show how it ended")
    detected: bool = Field(description="found in the tracking, and not sent as an event")
    set_piece: SetPiece | None
    threat: float | None = Field(description="as the pass was made")
    selection: float | None = Field(description="the chance that this receiver is picked")
    completion: float | None = Field(description="the chance that this pass arrives")
    value: float | None = Field(description="the change in threat to expect of it")
    value_added: float | None = Field(description="the change in threat, given how it ended")
    best_receiver: str | None = Field(description="null for a set piece, or an unnamed player")
    best_receiver_name: str | None
    best_completion: float | None
    best_value: float | None
    missed: float | None = Field(description="best_value less value")
    passed_over: bool | None = Field(
        description="a much better pass was on; null in a sport whose pass model is not fitted"
    )
    x: Metres | None
    y: Metres | None
    end_x: Metres | None
    end_y: Metres | None
    end_time: float | None
    option: str | None = Field(description="the receiver's id in the scene, even if unnamed")
    best_option: str | None


class OptionRow(BaseModel):
    player: str
    player_name: str | None
    chosen: bool
    best: bool
    seen: bool = Field(description="an estimated player is never the best option")
    offside: bool
    selection: float
    completion: float
    value: float
    threat_there: float
    x: Metres
    y: Metres


class PassDetail(PassRow):
    options: list[OptionRow] = Field(description="the most valuable first")


class FlowRow(BaseModel):
    period: int
    time: float = Field(description="at which the step begins")
    home: float = Field(description="the home team's highest threat in the step")
    away: float
    home_total: float = Field(description="shots' worth of threat in the match, to the step's end")
    away_total: float


class DetectedEventRow(BaseModel):
    id: int
    period: int
    time: float
    frame: FrameRow
    team: Team
    player: str
    player_name: str | None
    action: Action
    outcome: Outcome | None
    set_piece: SetPiece | None
    receiver: str | None
    receiver_name: str | None
    x: Metres
    y: Metres
    end_x: Metres | None
    end_y: Metres | None
    end_time: float | None
    detected: bool


class _PlayerFacts(BaseModel):
    player_id: str = Field(description="the same in every match and on either side")
    player: str | None = Field(description="the id in the match; null over several matches")
    name: str
    team: Team | None = Field(description="null over several matches")
    squad: str
    sport: str
    role: str | None = Field(description="from where the player stood")
    keeper: bool
    matches: int
    minutes: float | None
    minutes_seen: float | None = Field(description="null for freeze frames")
    possession_minutes: float | None = Field(description="of the team's live possession")
    defence_minutes: float | None = Field(description="of the opponents' live possession")
    passes: int | None
    passes_completed: int | None
    runs: int | None
    ranked: bool = Field(description="seen for long enough to be ranked")
    simulated: bool


def _measure_fields(name: str, meaning: str) -> dict[str, tuple[object, object]]:
    described = {
        name: f"{meaning}, for each 30 minutes of possession",
        f"{name}_low": "of the 90% interval",
        f"{name}_high": "of the 90% interval",
        f"{name}_total": "over all the minutes played",
    }
    rank = int | None, Field(description="1 is the most; keepers are ranked apart")
    fields = {field: (float | None, Field(description=says)) for field, says in described.items()}
    return {**fields, f"{name}_rank": rank}


_MEASURE_FIELDS = {k: v for own in MEASURES.items() for k, v in _measure_fields(*own).items()}
PlayerRow: type[BaseModel] = create_model("PlayerRow", __base__=_PlayerFacts, **_MEASURE_FIELDS)  # type: ignore[call-overload]
