"""Ultimate, on the UFA's field unless a match gives another size."""

import numpy as np

from models.domain.actions import Meaning
from models.domain.lines import YARD, HalfMarkings, across
from models.domain.params import Detection, Params
from models.domain.pitch import GridSize, Pitch
from models.domain.scenes import Scenes
from models.domain.score_models import LogisticScore, PassModel, ThreatModel
from models.domain.sport import BallDynamics, Goal, Roles, SimulationStyle, Sport, Terms
from models.domain.types import Flags

MARKER_DISTANCE = 3.0  # m


def _thrower_and_marker(scenes: Scenes, params: Params) -> Flags:
    """Flags the thrower, and the nearest defender if that one is close enough to be marking."""
    frames = np.arange(len(scenes.ball))
    thrower = scenes.positions[frames, scenes.holder.argmax(1)]
    gap = np.linalg.norm(scenes.positions - thrower[:, None], axis=2)
    gap[scenes.attacking | np.isnan(gap)] = np.inf
    nearest = gap.argmin(1)
    left_out = scenes.holder.copy()
    left_out[frames, nearest] |= scenes.holder.any(1) & (gap[frames, nearest] <= MARKER_DISTANCE)
    return left_out


def _markings(end: float, side: float) -> HalfMarkings:
    """End zones are 20 yards deep, or 18 m on a WFDF field. Brick marks are as far again."""
    zone = 20 * YARD if end > 50.2 else 18
    return [across(end - zone, side, heavy=True)], [(0, 0), (end - 2 * zone, 0)]


SPORT = Sport(
    name="ultimate",
    pitch=Pitch(length=109.73, width=48.77),
    grid=GridSize(nx=54, ny=24),
    params=Params(
        max_speed=6.9,
        acceleration=6.2,
        reaction_attack=0.1,
        reaction_defence=0.1,
        turn_time=1,
        ball_speed=15.44,
        score=LogisticScore(intercept=2, distance=-0.03),  # This is a plain starting value.
        pass_weight=1,  # Nobody may run with the disc.
        # A disc is thrown over or round those in its way, and is led away from the defender.
        lofted=0.9,
        receiver_odds=5,
    ),
    left_out=_thrower_and_marker,
    team_size=7,
    schedules=((720, 720, 720, 720, 300),),
    reach=1.0,
    goal=Goal(inset=18.29, is_line=True),
    stays_goal_side=False,
    # A disc is in bounds by its holder's feet, and may fly back in from outside.
    ball=BallDynamics(launch=0.3, speed=15.44, slowing=0.3, lead=0, quiet=20, over_line=3),
    markings=_markings,
    terms=Terms(ball="disc", to_goal="into the end zone"),
    # Threat and passing have plain starting values, which were fitted to nothing.
    threat=ThreatModel(intercept=1.5, distance=-0.075, over_line=5, goal_side=-0.3, in_front=-0.3),
    passing=PassModel(
        selection={"length": -0.07, "log_marking": 0.8, "in_lane": -0.5, "receiver_speed": 0.3},
        completion={"intercept": 2.9, "length": -0.055, "log_marking": 0.6, "in_lane": -0.4},
    ),
    roles=Roles(("handler", "cutter"), (-0.2,)),
    control="wuppcf",
    detection=Detection(speed=4, peak_speed=6),
    simulation=SimulationStyle(score="goal", carry=0, marks=True),
    vocabulary={
        Meaning("pass"): "throw, huck, dump, swing",
        Meaning("pass", "fail"): "throwaway",
        Meaning("turnover", "fail"): "turnover",
        Meaning("kick", set_piece="kick_off"): "pull",
        Meaning("touch"): "pivot, fake, check",
        Meaning("goal"): "callahan",
        Meaning("block"): "block",
        Meaning("dispossessed"): "drop",
        Meaning("duel"): "mark",
        Meaning("other"): "cut, poach, switch",
        Meaning("foul"): "foul, stall, pick, travel, violation",
    },
)
