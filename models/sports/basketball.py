"""Basketball, on the NBA's court unless a match gives another size."""

from math import asin, pi

from models.domain.actions import Meaning
from models.domain.lines import FOOT, HalfMarkings, across, arc, box, polyline
from models.domain.params import Detection, Params
from models.domain.pitch import GridSize, Pitch
from models.domain.score_models import CurveScore, PassModel, ThreatModel
from models.domain.sport import BallDynamics, Goal, Roles, SimulationStyle, Sport, Terms


def _each_metre(*values: float) -> list[tuple[float, float]]:
    return [(metres + 0.5, value) for metres, value in enumerate(values)]


def _markings(end: float, side: float) -> HalfMarkings:
    """This is the NBA's court, or FIBA's where the length is nearer 28 m than 94 ft."""
    nba = 1.6, 23.75 * FOOT, 22 * FOOT, 19 * FOOT, 8 * FOOT, 6 * FOOT, 4 * FOOT
    fiba = 1.575, 6.75, 6.6, 5.8, 2.45, 1.8, 1.25
    inset, three, corner, lane, lane_side, circle, restricted = nba if end > 14.16 else fiba
    basket, bend = end - inset, asin(corner / three)
    three_point = arc(basket, 0, three, pi - bend, pi + bend)
    return [
        across(0, side),
        arc(0, 0, circle, -pi / 2, pi / 2),
        polyline((end, corner), *three_point.points, (end, -corner)),
        box(end, end - lane, lane_side),
        arc(end - lane, 0, circle, pi / 2, 1.5 * pi),
        arc(end - lane, 0, circle, -pi / 2, pi / 2, dashed=True),
        arc(basket, 0, restricted, pi / 2, 1.5 * pi),
        arc(basket, 0, 0.23, 0, 2 * pi),
        across(basket + 0.38, 0.91, heavy=True),
    ], []


SPORT = Sport(
    name="basketball",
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
        interception=0.115,  # A defender then cuts a pass out at soccer's rate, 4.3 a second.
    ),
    team_size=5,
    schedules=((720, 720, 720, 720, 300), (600, 600, 600, 600, 300), (1200, 1200, 300)),
    reach=1.0,
    goal=Goal(inset=1.6, width=0.46),
    ball=BallDynamics(launch=0.2, speed=13, slowing=0, lead=0.05, quiet=24, goal_inset=1.6),
    markings=_markings,
    terms=Terms(goal="basket", to_goal="to the basket"),
    # Threat and passing have plain starting values, which were fitted to nothing.
    threat=ThreatModel(intercept=2.3, distance=-0.08, goal_side=-0.3, in_front=-0.3),
    passing=PassModel(
        selection={"length": -0.2, "log_marking": 1, "in_lane": -0.5},
        completion={"intercept": 2.8, "length": -0.1, "log_marking": 0.8, "in_lane": -0.6},
    ),
    roles=Roles(("guard", "wing", "big"), (-0.5, 0.6)),
    detection=Detection(acceleration=2.5, speed=2, peak_speed=3, crowd_radius=2, cone_length=5),
    simulation=SimulationStyle(shooting_range=0.28, marks=True),
    vocabulary={
        Meaning("pass"): "hand off",
        Meaning("pass", "fail"): "bad pass",
        Meaning("turnover", "fail"): "turnover",
        Meaning("deflection"): "tip, jump ball",
        Meaning("shot"): "shot, field goal, layup, dunk",
        Meaning("shot", "success"): "made shot",
        Meaning("shot", "fail"): "missed shot",
        Meaning("pass", set_piece="throw_in"): "inbound, throw in",
        Meaning("carry"): "dribble, drive",
        Meaning("touch"): "touch, post up",
        Meaning("recovery"): "rebound, offensive rebound, defensive rebound",
        Meaning("interception"): "steal",
        Meaning("block"): "block, deflection",
        Meaning("duel"): "contest",
        Meaning("other"): "screen, pick, cut, box out, closeout",
        Meaning("foul"): "foul, violation, travel",
    },
)
