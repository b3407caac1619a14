"""Association football."""

from math import acos, pi

import numpy as np

from models.domain.lines import HalfMarkings, across, arc, box
from models.domain.params import Detection, Params
from models.domain.pitch import GridSize, Pitch
from models.domain.scenes import Scenes
from models.domain.score_models import LogisticScore
from models.domain.sport import BallDynamics, Goal, SimulationStyle, Sport
from models.domain.types import Flags

TEAM_SIZE = 11
OFFSIDE_MARGIN = 0.2  # m


def _offside(scenes: Scenes, params: Params) -> Flags:
    """Flags attackers beyond the halfway line, the ball and the second-last defender."""
    defending = ~scenes.attacking & scenes.present
    advance = scenes.advance
    deepest = np.sort(np.where(defending, advance, -np.inf), axis=1)
    keeper_seen = (defending & scenes.keeper).any(1) | (defending.sum(1) >= TEAM_SIZE)
    # A keeper who is off camera is the last defender, so the last one in view sets the line.
    second_last = np.where(keeper_seen, deepest[:, -2], deepest[:, -1])
    line = np.maximum(np.maximum(second_last, scenes.ball_advance), 0) + OFFSIDE_MARGIN
    beyond = (advance > line[:, None]) & ~scenes.restart[:, None]
    return beyond & scenes.attacking & ~scenes.holder & params.offside


def _markings(end: float, side: float) -> HalfMarkings:
    """These follow Law 1 of the IFAB's Laws of the Game."""
    bend = acos(5.5 / 9.15)
    return [
        across(0, side),
        arc(0, 0, 9.15, -pi / 2, pi / 2),
        box(end, end - 16.5, 20.16),
        box(end, end - 5.5, 9.16),
        box(end, end + 1.5, 3.66, heavy=True),
        arc(end - 11, 0, 9.15, pi - bend, pi + bend),
        arc(end, side, 1, pi, 1.5 * pi),
        arc(end, -side, 1, pi / 2, pi),
    ], [(0, 0), (end - 11, 0)]


SPORT = Sport(
    name="soccer",
    pitch=Pitch(length=105, width=68),
    grid=GridSize(nx=50, ny=32),
    params=Params(
        keeper_factor=3,
        # validation/score_default.py fits this to the Wyscout shots.
        score=LogisticScore(intercept=-1.641, distance=-0.0789, angle=1.514),
    ),
    left_out=_offside,
    team_size=TEAM_SIZE,
    schedules=((2700, 2700, 900),),
    reach=1.5,
    goal=Goal(width=7.32),
    has_keeper=True,
    # These were fitted to a tracked ball.
    ball=BallDynamics(launch=0.35, speed=19, slowing=0.5, lead=0.2, quiet=15, telling=True),
    markings=_markings,
    run_off=1.5,
    detection=Detection(acceleration=2.5, cone_length=15),
    simulation=SimulationStyle(depth=0.3, shooting_range=0.24),
    vocabulary={
        "give": "cross, clearance, bad touch, miscontrol, ball lost, header, keeper punch, "
        "offside pass, deflection, clearances",
        "shot": "shot, goal, shot freekick, shot penalty, penalty, own goal",
        "restart": "throw in, goal kick, corner, corner kick, corner short, corner crossed, "
        "free kick, freekick short, freekick crossed, kick off, set piece",
        "keep": "dribble, take on, touch, ball receipt, ball recovery, tackle, keeper pick up, "
        "keeper claim, keeper save, save, goalkeeper, other ball action",
        "near": "duel, challenge, block, dispossessed, aerial, tackling game, dribbled past, "
        "nutmeg",
        "none": "pressure, non action, shot faced, starting xi, half start, camera on, camera off",
        "stop": "foul, foul committed, foul won, fault received, offside, offsides, "
        "game interruption, final whistle, half end, injury stoppage",
    },
)
