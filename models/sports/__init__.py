"""A sport is data: no model branches on its name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from models.domain.params import Params
from models.domain.pitch import GridSize, Pitch
from models.domain.scenes import Scenes
from models.domain.score_models import CurveScore, LogisticScore
from models.domain.types import Flags
from models.sports import eligibility

SportName = Literal["soccer", "basketball", "ultimate", "rugby"]


@dataclass(frozen=True)
class Goal:
    inset: float = 0  # m in from the end of the pitch
    width: float = 0
    # Points come from taking the ball over a line, not from a shot.
    is_line: bool = False


@dataclass(frozen=True)
class Sport:
    pitch: Pitch
    grid: GridSize
    params: Params
    left_out: Callable[[Scenes, Params], Flags]
    team_size: int
    # Ways to divide a match: seconds in each period, the last repeating.
    schedules: tuple[tuple[float, ...], ...]
    reach: float  # metres within which a player can have the ball
    goal: Goal
    has_keeper: bool = False
    # Whether a team stands, on average, nearer its own goal than its opponents do.
    stays_goal_side: bool = True

    def on(self, pitch: Pitch) -> "Sport":
        return replace(self, pitch=pitch)


def _each_metre(*values: float) -> list[tuple[float, float]]:
    return [(metres + 0.5, value) for metres, value in enumerate(values)]


SPORTS: dict[SportName, Sport] = {
    "soccer": Sport(
        pitch=Pitch(length=105, width=68),
        grid=GridSize(nx=50, ny=32),
        params=Params(
            keeper_factor=3,
            # validation/score_default.py fits this to the Wyscout shots.
            score=LogisticScore(intercept=-1.641, distance=-0.0789, angle=1.514),
        ),
        left_out=eligibility.soccer_offside,
        team_size=eligibility.FULL_SOCCER_TEAM,
        schedules=((2700, 2700, 900),),
        reach=1.5,
        goal=Goal(width=7.32),
        has_keeper=True,
    ),
    "basketball": Sport(
        pitch=Pitch(length=28.65, width=15.24),
        grid=GridSize(nx=56, ny=30),
        params=Params(
            acceleration=7.76,
            reaction_attack=0.157,
            reaction_defence=0.495,
            arrival_spread=0.25,
            control_rate_attack=36.6,
            control_rate_defence=37.4,
            ball_speed=10,
            score=CurveScore(
                points=[(0, 0.68), (1.5, 0.58), (3, 0.43), (7, 0.38), (9, 0.28), (14, 0.02)]
            ),
            transition_spread=3.3,
            pass_speed=_each_metre(3.78, 6.3, 7.3, 8.2, 9.12, 9.84, 10.37, 10.64, 10.81, 10.82),
            dribble_speed=_each_metre(2.24, 2.62, 2.76, 2.87, 3.03, 3.19, 3.35, 3.47, 3.5, 3.48),
            pass_weight=_each_metre(0.08, 0.25, 0.51, 0.64, 0.68, 0.65, 0.62, 0.57, 0.5),
        ),
        left_out=eligibility.nobody,
        team_size=5,
        schedules=((720, 720, 720, 720, 300), (600, 600, 600, 600, 300), (1200, 1200, 300)),
        reach=1.0,
        goal=Goal(inset=1.6, width=0.46),
    ),
    "ultimate": Sport(
        pitch=Pitch(length=109.73, width=48.77),
        grid=GridSize(nx=54, ny=24),
        params=Params(
            max_speed=6.9,
            acceleration=6.2,
            reaction_attack=0.1,
            reaction_defence=0.1,
            turn_time=1,
            ball_speed=15.44,
            pass_weight=1,  # nobody may run with the disc
        ),
        left_out=eligibility.thrower_and_marker,
        team_size=7,
        schedules=((720, 720, 720, 720, 300),),
        reach=1.0,
        goal=Goal(inset=18.29, is_line=True),
        stays_goal_side=False,
    ),
    "rugby": Sport(
        pitch=Pitch(length=100, width=70),
        grid=GridSize(nx=50, ny=35),
        params=Params(
            max_speed=7, acceleration=5, reaction_attack=0.5, reaction_defence=0.5, ball_speed=12
        ),
        left_out=eligibility.ahead_of_ball,
        team_size=15,
        schedules=((2400, 2400, 600),),
        reach=1.5,
        goal=Goal(is_line=True),
    ),
}
