"""A sport is data: no model branches on its name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from models import eligibility
from models.params import Params
from models.pitch import GridSize, Pitch
from models.scenes import Scenes
from models.types import Flags

SportName = Literal["soccer", "basketball", "ultimate", "rugby"]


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
    has_keeper: bool = False
    # Whether a team stands, on average, nearer its own goal than its opponents do.
    stays_goal_side: bool = True


SPORTS: dict[SportName, Sport] = {
    "soccer": Sport(
        pitch=Pitch(length=105, width=68),
        grid=GridSize(nx=50, ny=32),
        params=Params(keeper_factor=3),
        left_out=eligibility.soccer_offside,
        team_size=eligibility.FULL_SOCCER_TEAM,
        schedules=((2700, 2700, 900),),
        reach=1.5,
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
        ),
        left_out=eligibility.nobody,
        team_size=5,
        schedules=((720, 720, 720, 720, 300), (600, 600, 600, 600, 300), (1200, 1200, 300)),
        reach=1.0,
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
        ),
        left_out=eligibility.thrower_and_marker,
        team_size=7,
        schedules=((720, 720, 720, 720, 300),),
        reach=1.0,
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
    ),
}
