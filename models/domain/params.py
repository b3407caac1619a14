"""Parameters of the map models and of run detection, with their allowed ranges."""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from models.domain.score_models import CURVE, Distance, Probability, ScoreModel, ThreatModel
from models.domain.types import InputError, Label, Schema

Speed = Annotated[float, Field(ge=1, le=15, description="m/s")]
Reaction = Annotated[float, Field(ge=0, le=3, description="s")]
ControlRate = Annotated[float, Field(ge=0.5, le=100, description="λ, 1/s")]
BallSpeed = Annotated[float, Field(ge=1, le=60, description="m/s")]
SpeedCurve = BallSpeed | Annotated[list[tuple[Distance, BallSpeed]], *CURVE]
WeightCurve = Probability | Annotated[list[tuple[Distance, Probability]], *CURVE]
Credit = Literal["touch", "target"]

# Below this λ·s the control integral's tail outruns float32.
MIN_RATE_TIMES_SPREAD = 0.45
LONGEST_RUN = 10.0  # s


class PlayerParams(Schema):
    max_speed: Speed | None = None
    reaction_time: Reaction | None = None


def _hide_defaults(schema: dict[str, Any]) -> None:
    # A generated client would otherwise send one sport's values for every sport.
    for field in schema["properties"].values():
        field.pop("default", None)


class Params(Schema):
    """A field that a request leaves out takes the sport's default."""

    model_config = ConfigDict(json_schema_extra=_hide_defaults)

    max_speed: Speed = 5
    acceleration: Annotated[float, Field(ge=0.5, le=50)] | None = Field(
        default=None, description="m/s²; null is top speed at once"
    )
    reaction_attack: Reaction = 0.7
    reaction_defence: Reaction = 0.7
    turn_time: Reaction = Field(default=0, description="s of reaction added for a half turn")
    arrival_spread: float = Field(default=0.45, ge=0.05, le=2, description="s")
    control_rate_attack: ControlRate = 4.3
    control_rate_defence: ControlRate = 4.3
    keeper_factor: float = Field(default=1, ge=1, le=10, description="on the defending keeper's λ")
    ball_speed: BallSpeed = 15
    offside: bool = Field(default=True, description="leave out attackers who are offside")
    players: dict[Label, PlayerParams] = Field(default={}, description="by player id")

    score: ScoreModel | None = Field(default=None, description="for obso and bimos")
    threat: ThreatModel | None = Field(default=None, description="null is the sport's own")
    transition_spread: float = Field(default=14, ge=0.5, le=100, description="m; OBSO's σ")
    transition_power: float = Field(default=0, ge=0, le=4, description="on PPCF in OBSO")

    pass_speed: SpeedCurve | None = Field(
        default=None, description="in PBCF: m/s, or [distance, m/s] points; null is ball_speed"
    )
    dribble_speed: SpeedCurve = Field(default=5, description="m/s, or [distance, m/s] points")
    pass_weight: WeightCurve = Field(
        default=[(10.0, 0.15), (30.0, 0.85)], description="PBCF's w, or [distance, w] points"
    )

    credit: Credit = Field(
        default="touch",
        description="in BIMOS: score a ball where it is received or, as published, at its target",
    )

    # validation/refit/passing.py fits `pass_error` and `lofted` to soccer's passes.
    interception: float = Field(
        default=1, ge=0.001, le=10, description="in `pass`: on a defender's λ while the ball flies"
    )
    pass_error: float = Field(
        default=0.0017, ge=0, le=0.2, description="in `pass`: unforced losses for each metre"
    )
    lofted: Probability = Field(default=0.5, description="in `pass`: the share that clear everyone")
    receiver_odds: float = Field(
        default=1, ge=0.05, le=100, description="in `pass`: on the odds that the attack controls it"
    )
    pass_floor: Probability = Field(
        default=0.1, description="in `pass`: the least chance of control, as by an unseen receiver"
    )

    def overridden(self, overrides: "Params") -> "Params":
        changes = {name: getattr(overrides, name) for name in overrides.model_fields_set}
        changes["players"] = self.players | {
            name: self.players.get(name, own).model_copy(update=own.model_dump(exclude_unset=True))
            for name, own in overrides.players.items()
        }
        params = Params.model_validate(dict(self) | changes)
        if params.slowest_rate * params.arrival_spread < MIN_RATE_TIMES_SPREAD:
            raise InputError(
                "params: each control rate times arrival_spread must be at least "
                f"{MIN_RATE_TIMES_SPREAD}"
            )
        return params

    @property
    def steepness(self) -> float:
        """Gives k, in the chance σ(k(T − τ)) of having arrived by T."""
        return math.pi / (math.sqrt(3) * self.arrival_spread)

    @property
    def slowest_rate(self) -> float:
        return min(self.control_rate_attack, self.control_rate_defence)


def _as_computed(stored: Any) -> Any:
    """Version 0.1.0 stored no `credit`, and had only the published form."""
    return {"credit": "target"} | stored if isinstance(stored, dict) else stored


# These are the parameters of maps that may already be stored.
MapParams = Annotated[Params, BeforeValidator(_as_computed)]


class Detection(Schema):
    """These rules say what counts as a run. A field left out takes the sport's default."""

    model_config = ConfigDict(json_schema_extra=_hide_defaults)

    acceleration: float = Field(default=4, ge=0.5, le=20, description="m/s² that start a run")
    speed: float = Field(default=3, ge=0.5, le=10, description="m/s that keep it going")
    peak_speed: float = Field(default=4, ge=0, le=12, description="m/s that it must reach")
    turn_rate: float = Field(default=300, ge=10, le=1800, description="°/s that end it")
    rest: float = Field(default=2, ge=0, le=10, description="s without the ball before it")
    min_duration: float = Field(default=1, ge=0.2, le=LONGEST_RUN, description="s")
    max_duration: float = Field(default=5, ge=0.2, le=LONGEST_RUN, description="s")
    crowd_radius: float = Field(
        default=5, ge=0, le=30, description="m: two teammates this near its end rule it out"
    )
    cone_length: float = Field(
        default=200, ge=0, le=200, description="m: so do two in a 45° cone this long ahead"
    )

    def overridden(self, overrides: "Detection") -> "Detection":
        merged = self.model_copy(update=overrides.model_dump(exclude_unset=True))
        if merged.max_duration < merged.min_duration:
            raise InputError("detection: max_duration is less than min_duration")
        return merged
