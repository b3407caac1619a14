"""From touch to touch: one player holds the ball, it flies, and the next player holds it."""

from dataclasses import dataclass

import numpy as np

from models.ball.handler import dead_from
from models.ball.moments import retimed
from models.ball.play import BallTrack, Play, Touches, either, interpolated, known, length
from models.types import NOBODY, Flags, Floats, Ints, Times

POINT_WEIGHT = 0.3  # of an event's coordinates, against its player's place
POINT_REACH = 4.0  # m beyond which coordinates are taken to be wrong
SETTLE = 1.0  # s for the ball to pass from an event's spot to its holder's feet
BEFORE_RESTART = 2.0  # s in which the taker has the ball
SHOT_SPEED = 1.3  # times that of a pass
DRIFT = 6.0  # s after which an unseen ball's place says little beside the players' centre
OUTSIDE = 30.0  # s before the first touch and after the last in which a team has possession
HELD_ERROR, FLIGHT_ERROR, WAIT_ERROR, LOST_ERROR = 1.0, 0.15, 0.2, 15.0


@dataclass(frozen=True)
class _Legs:
    """What happens after each touch, until the next."""

    spot: Floats  # the ball at the touch
    release: Times
    catch: Times
    origin: Floats
    target: Floats
    stop: Times  # infinite if play goes on


def _following(array: np.ndarray, last: float) -> np.ndarray:
    return np.concatenate([array[1:], np.full_like(array[:1], last)])


def _spots(play: Play, touches: Touches) -> Floats:
    player = play.carried(play.frame(touches.time), touches.actor)
    apart = touches.point - player
    weight = POINT_WEIGHT / (1 + (length(apart) / POINT_REACH) ** 2)
    weight[touches.exact | (touches.kind == "restart")] = 1
    return either(either(player + weight[:, None] * apart, player), touches.point)


def _arrival(play: Play, origin: Floats, release: Times, receiver: Ints, fallback: Floats) -> Times:
    """When a ball sent now meets a receiver on the move. NaN with nobody and nowhere to reach."""
    catch = release
    for _ in range(3):
        target = either(play.place(play.frame(either(catch, release)), receiver), fallback)
        catch = release + play.habits.flight_time(length(target - origin))
    return catch


def _with_receptions(play: Play, touches: Touches) -> Touches:
    """Add a touch for each named receiver who has no event of their own."""
    passes = touches.gives & (touches.receiver != NOBODY)
    passes &= touches.receiver != _following(touches.actor, NOBODY)
    passes &= np.isnan(touches.stop)
    own, nowhere = touches[passes], np.full((passes.sum(), 2), np.nan, np.float32)
    catch = _arrival(play, _spots(play, own), own.time, own.receiver, nowhere)
    catch = np.where(own.end_time > own.time, own.end_time, catch)
    caught = Touches.plain(catch, own.receiver, play.teams[own.receiver], nowhere, exact=False)
    return touches.merged(caught[catch < _following(touches.time, np.inf)[passes] - 0.3])


def _legs(play: Play, touches: Touches) -> _Legs:
    habits, time, spot = play.habits, touches.time, _spots(play, touches)
    stop, until = dead_from(touches, habits.quiet), _following(time, np.inf)
    dead = np.isfinite(stop)
    receiver = np.where(dead, NOBODY, _following(touches.actor, NOBODY))
    end = np.where(dead[:, None], np.nan, _following(spot, np.nan))
    rolls = (touches.kind == "shot") | (length(touches.end_point - touches.point) > 0)
    end = either(end, np.where(rolls[:, None], touches.end_point, np.nan))
    shots = (touches.kind == "shot") & (dead | (habits.goal_inset > 0))
    goal = np.sign(spot) * np.float32([play.pitch.length / 2 - habits.goal_inset, 0])
    end[shots], receiver[shots] = goal[shots], NOBODY

    # A player who keeps the ball, and is not the next to have it, passed it without an event.
    usual = habits.flight_time(length(end - spot))
    spare = np.maximum(np.where(dead, 0, until - time) - usual, 0)
    in_air = _following(touches.exact & (touches.actor == NOBODY), False)
    release = np.where(touches.gives, time, time + either(spare, 0) * np.where(in_air, 1, 0.4))
    carries = ~touches.gives & (dead | ((receiver == touches.actor) & (receiver != NOBODY)))
    release = np.where(carries, np.minimum(stop, until), release)
    origin = play.carried(play.frame(release), touches.actor)
    origin = np.where((release == time)[:, None], spot, either(origin, spot))

    catch = either(_arrival(play, origin, release, receiver, end), release)
    named = touches.gives & (touches.end_time > time) & (touches.receiver == receiver)
    catch = np.where(named & (receiver != NOBODY), touches.end_time, catch)
    catch = np.where(shots, release + (catch - release) / SHOT_SPEED, catch)
    catch = np.where(carries, release, np.minimum(catch, until))
    catch = np.where(in_air & ~dead & (until - catch < 2), until, catch)
    target = either(play.carried(play.frame(catch), receiver), end)
    drawn = np.exp((catch - until) / SETTLE)[:, None] * (
        _following(spot, np.nan) - play.carried(play.frame(until), receiver)
    )
    target = target + either(drawn, 0)
    stop = np.where(dead & touches.gives & (catch > release), np.fmin(catch, touches.stop), stop)
    return _Legs(spot, release, catch, origin, target.astype(np.float32), stop)


def _bridge(play: Play, ball: Floats, in_play: Flags) -> Floats:
    """Fill in, in place, the frames where no tracked player has the ball. Returns their error."""
    seen, error = known(ball), np.zeros(len(ball), np.float32)
    if seen.all():
        return error
    time, anchors = play.time[~seen], play.time[seen]
    after = np.searchsorted(anchors, time)
    padded = np.concatenate([[-np.inf], anchors, [np.inf]])
    astray = 1 - np.exp(
        -1 / (DRIFT / (time - padded[after]) + DRIFT / (padded[after + 1] - time) + 1e-9)
    )
    straight = interpolated(time, anchors, ball[seen])
    ball[~seen] = straight + (astray * in_play[~seen])[:, None] * (play.crowd[~seen] - straight)
    error[~seen] = LOST_ERROR * astray
    return error


def flight_track(play: Play, touches: Touches) -> BallTrack:
    if not len(touches):
        return BallTrack.unknown(len(play.time))
    touches = _with_receptions(play, retimed(play, touches))
    legs, time, frames = _legs(play, touches), play.time, np.arange(len(play.time))
    leg = np.maximum(np.searchsorted(touches.time, time + 1e-6, "right") - 1, 0)
    following = np.minimum(leg + 1, len(touches) - 1)
    until = _following(touches.time, np.inf)[leg]
    release, catch = legs.release[leg], legs.catch[leg]

    flying = (time > release + 1e-6) & (time < catch - 1e-6)
    passed = (time > release + 1e-6) & ~flying
    dead = time > legs.stop[leg]
    touch = np.where(passed, following, leg)
    loose = passed & np.isfinite(legs.stop[leg]) & (until - time > BEFORE_RESTART)
    holder = np.where(flying | loose, NOBODY, touches.actor[touch])

    offsets = either(legs.spot - play.carried(play.frame(touches.time), touches.actor), 0)
    pull = np.exp(-np.abs(time - touches.time[touch]) / SETTLE).astype(np.float32)
    ball = play.carried(frames, holder) + pull[:, None] * offsets[touch]
    own = leg[flying]
    along = (time - release)[flying] / (catch - release)[flying]
    swing = along * (1 - along)
    stride = legs.target - legs.origin
    ball[flying] = legs.origin[own] + (along + play.habits.slowing * swing)[:, None] * stride[own]
    for moment, point in ((legs.catch, legs.target), (touches.time, legs.spot)):
        at = play.frame(moment)
        ball[at] = either(ball[at], point)
    if not known(ball).any():
        return BallTrack.unknown(len(time))

    in_play = ~dead & (time >= touches.time[0] - 1e-6)
    wait = np.minimum(np.abs(time - touches.time[leg]), np.abs(until - time))
    error = HELD_ERROR + WAIT_ERROR * np.minimum(wait, 10) + _bridge(play, ball, in_play)
    error[flying] += FLIGHT_ERROR * 4 * swing * either(length(stride), 0)[own]

    # A tackler is at the ball without having it, and a pass is its team's until it is caught.
    holder[~touches.handles[touch] | ~known(play.place(frames, holder))] = NOBODY
    said = np.where(touches.team != NOBODY, np.arange(len(touches)), 0)
    possession = touches.team[np.maximum.accumulate(said)][touch]
    possession[(time < touches.time[0] - OUTSIDE) | (time > touches.time[-1] + OUTSIDE)] = NOBODY
    holder[possession == NOBODY] = NOBODY
    return BallTrack(
        ball, holder, possession, error.astype(np.float32), in_play, np.ones(len(time), np.bool_)
    )
