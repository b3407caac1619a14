"""The ball from the past alone: no later event, receiver, outcome or frame is looked at."""

import numpy as np

from models.ball.play import BallTrack, Play, Touches, either, known, length
from models.types import NOBODY, Floats, Ints

PASS_RANGE = 0.15  # of the pitch's length: how the chance of being the receiver falls with distance
OPPONENT = 0.2  # an opponent's chance of it, against a teammate's
PRESSED = 1.0
LOOK_AHEAD = 2.0  # s of the players' motion that point at the ball
CROWD_RANGE = 0.15
HELD_ERROR, WAIT_ERROR, LOST_ERROR = 1.5, 0.5, 15.0


def _last_seen(points: Floats) -> Floats:
    return points[np.maximum.accumulate(np.where(known(points), np.arange(len(points)), 0))]


def _receivers(
    play: Play, frames: Ints, origin: Floats, passer: Ints, team: Ints
) -> tuple[Floats, Floats, Ints]:
    """Where the ball has likely gone, how widely that is spread, and its likeliest holder."""
    everyone = np.arange(len(play.teams))
    places = play.positions[frames]
    seen = known(places)
    ahead = either(places, 0) + LOOK_AHEAD * play.velocity(frames[:, None], everyone, 0.5, 0)
    places = either(places, 0)
    centre = ahead.sum(1) / np.maximum(seen.sum(1), 1)[:, None].astype(np.float32)
    far = either(length(places - origin[:, None]), 0) / PASS_RANGE
    far += length(places - centre[:, None]) / CROWD_RANGE
    weights = np.exp(-far / play.pitch.length) * seen * (everyone != passer[:, None])
    weights *= np.where(play.teams == team[:, None], 1, np.float32(OPPONENT))
    with np.errstate(invalid="ignore"):
        weights /= weights.sum(1, keepdims=True)
    mean = np.einsum("fp,fpa->fa", weights, places)
    spread = (weights * length(places - mean[:, None])).sum(1)
    return mean, spread, np.where(known(mean), weights.argmax(1), NOBODY)


def causal_track(play: Play, touches: Touches, follows_passes: bool) -> BallTrack:
    """Without `follows_passes`, the ball stays with its last handler, as the paper's rule would."""
    time, frames = play.time, np.arange(len(play.time))
    if not len(touches):
        return BallTrack.unknown(len(time))
    touch = np.searchsorted(touches.time, time + 1e-6, "right") - 1
    begun, touch = touch >= 0, np.maximum(touch, 0)
    waited = time - touches.time[touch]
    holder = touches.actor[touch]
    at = np.minimum(np.searchsorted(time, touches.time - 1e-6), len(time) - 1)
    spot = either(play.place(at, touches.actor), touches.point)[touch]
    ball = either(play.place(frames, holder), spot)
    error = HELD_ERROR + WAIT_ERROR * np.clip(waited, 0, 20)
    team = touches.team[
        np.maximum.accumulate(np.where(touches.team != NOBODY, np.arange(len(touches)), 0))
    ][touch]

    gone = begun & ((touches.gives[touch] & (waited > 1e-6)) | ~known(ball))
    if follows_passes and len(play.teams):
        mean, spread, likeliest = _receivers(
            play, frames[gone], spot[gone], holder[gone], team[gone]
        )
        origin = either(spot[gone], mean)
        flight = play.habits.flight_time(length(mean - origin) + spread / 2)
        along = np.minimum(waited[gone] / flight, 1)
        ball[gone] = either(origin + along[:, None] * (mean - origin), origin)
        error[gone] = HELD_ERROR + either(
            np.where(known(spot[gone]), along, 1) * spread, LOST_ERROR
        )
        holder[gone] = np.where(
            (along >= 1) & (play.teams[likeliest] == team[gone]), likeliest, NOBODY
        )
    else:
        error[gone] += np.minimum(waited[gone] * play.habits.speed / 2, LOST_ERROR)

    ball[~begun] = np.nan
    ball = _last_seen(ball)
    placed = known(ball)
    holder[~touches.handles[touch] | ~known(play.place(frames, holder)) | ~placed] = NOBODY
    stopped = (time >= touches.stop[touch]) | (waited > play.habits.quiet)
    return BallTrack(
        ball=ball,
        holder=holder,
        possession=np.where(begun, team, NOBODY),
        uncertainty=np.where(placed, error, np.nan).astype(np.float32),
        in_play=placed & ~stopped,
        reconstructed=placed,
    )
