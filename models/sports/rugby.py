"""Rugby union. The pitch's length runs from try line to try line."""

from models.domain.actions import Meaning
from models.domain.lines import HalfMarkings, across, box, polyline
from models.domain.params import Detection, Params
from models.domain.pitch import GridSize, Pitch
from models.domain.scenes import Scenes
from models.domain.score_models import LogisticScore, PassModel, ThreatModel
from models.domain.sport import HALVES, BallDynamics, Goal, Roles, SimulationStyle, Sport, Terms
from models.domain.types import Flags


def _offside(scenes: Scenes, params: Params) -> Flags:
    """Flags attackers who are ahead of the ball."""
    ahead = scenes.advance > scenes.ball_advance[:, None]
    return ahead & scenes.attacking & ~scenes.holder & params.offside


def _markings(end: float, side: float) -> HalfMarkings:
    """These follow Law 1 of World Rugby's Laws of the Game."""
    dashes = [
        polyline((0, y), (end - 5, y), dashed=True)
        for inset in (5, 15)
        for y in (side - inset, inset - side)
    ]
    return [
        across(0, side),
        across(10, side, dashed=True),
        across(end - 22, side),
        across(end - 5, side, dashed=True),
        *dashes,
        box(end, end + 6, side),
        across(end, 2.8, heavy=True),
    ], [(end, -2.8), (end, 2.8)]


SPORT = Sport(
    name="rugby",
    pitch=Pitch(length=100, width=70),
    grid=GridSize(nx=50, ny=35),
    params=Params(
        max_speed=7,
        acceleration=5,
        reaction_attack=0.5,
        reaction_defence=0.5,
        ball_speed=12,
        score=LogisticScore(intercept=-0.2, distance=-0.06),  # This is a plain starting value.
    ),
    left_out=_offside,
    team_size=15,
    schedules=((2400, 2400, 600),),
    reach=1.5,
    goal=Goal(is_line=True),
    ball=BallDynamics(launch=0.15, speed=13, slowing=0, lead=0, quiet=20, in_goal=22),
    markings=_markings,
    terms=Terms(goal="score", to_goal="over the try line", periods=HALVES),
    # Threat and passing have plain starting values, which were fitted to nothing.
    threat=ThreatModel(intercept=2, distance=-0.07, over_line=5, goal_side=-1.3, in_front=-0.2),
    passing=PassModel(
        selection={"length": -0.2, "log_marking": 0.3, "in_lane": -0.5},
        completion={"intercept": 3, "length": -0.1, "log_marking": 0.4, "in_lane": -1},
    ),
    roles=Roles(("back", "forward"), (0,)),
    run_off=6,
    detection=Detection(acceleration=2.5, crowd_radius=3, cone_length=10),
    simulation=SimulationStyle(
        depth=0.1, shooting_range=0.06, score="try", carry=12, passes_back=True
    ),
    vocabulary={
        Meaning("pass"): "offload, pop pass, long pass, skip pass",
        Meaning("kick"): "kick, box kick, grubber, chip, up and under, cross kick, punt, kick to "
        "touch",
        Meaning("clearance"): "clearance",
        Meaning("deflection"): "tap back",
        Meaning("miscontrol", "fail"): "handling error",
        Meaning("shot"): "drop goal, goal kick",
        Meaning("shot", set_piece="conversion"): "conversion",
        Meaning("shot", set_piece="penalty"): "penalty goal",
        Meaning("kick", set_piece="kick_off"): "kick off, restart",
        Meaning("kick", set_piece="drop_out"): "drop out, 22 drop out, goal line drop out",
        Meaning("kick", set_piece="penalty"): "penalty kick",
        Meaning("kick", set_piece="free_kick"): "free kick",
        Meaning("pass", set_piece="lineout"): "lineout throw, throw in",
        Meaning("restart", set_piece="scrum"): "scrum feed, put in",
        Meaning("restart", set_piece="free_kick"): "tap, quick tap",
        Meaning("carry"): "run, pick and go, kick return, maul carry",
        Meaning("take_on"): "breakthrough, line break, break, defender beaten",
        Meaning("touch"): "contact, tackled, ball presentation",
        Meaning("reception"): "lineout catch, lineout take, kick catch",
        Meaning("interception"): "lineout steal",
        Meaning("recovery"): "collection, turnover won",
        Meaning("goal"): "try, touch down",
        Meaning("mark"): "mark",
        Meaning("duel"): "tackle, dominant tackle, tackle assist, ruck, clean out, clear out, "
        "jackal, counter ruck, maul",
        Meaning("duel", "fail"): "missed tackle",
        Meaning("block"): "charge down",
        Meaning("other"): "support, decoy, kick chase, lineout lift, lineout jump, advantage",
        Meaning("foul"): "knock on, forward pass, penalty conceded",
        Meaning("foul_won"): "penalty won",
        Meaning("ball_out"): "touch, in touch",
        Meaning("stoppage"): "penalty, scrum, lineout, held up",
    },
)
