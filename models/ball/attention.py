"""Where the players' own movement says that the ball is: near whom the others are running at.

A linear score for each player is the evidence of a hidden Markov chain over who is nearest the
ball. Every cue looks only backwards in time.
"""

import numpy as np

from models.ball.play import Play, either, interpolated, known, length
from models.types import Flags, Floats, Ints, Times

TICK = 0.24  # s between the frames that are judged
WINDOW = 0.4  # s over which a velocity is taken
NEAR = 15.0  # m over which a neighbour's running counts less and less
LOOK_AHEAD = 2.0  # s of the players' motion that carry their centre towards the ball
REACTION = 0.6  # s by which the players follow the ball
SETTLING = 3.0  # s that the chain needs to find the ball
BATCH = 256
# For the cues in the order of `cues`. `python -m validation.ball --fit` gives them.
WEIGHTS = np.array([0.44, 0.55, -0.71, 0.59, 0.32, 0.13, 0.62, 0.08], np.float32)
TEMPER = 0.6  # successive ticks are far from independent
SWITCH = 0.15  # the chance in a tick that the ball moves on to another player
PASS_RANGE = 15.0  # m over which that player becomes less likely


def cues(play: Play, frames: Ints) -> tuple[Floats, Floats]:
    """frames × players × cues, and how near each two players are: 1 together, 0 if unseen."""
    everyone, at = np.arange(len(play.teams)), frames[:, None]
    places, velocity = play.positions[frames], play.velocity(at, everyone, WINDOW, 0)
    earlier = np.maximum(at - round(WINDOW / play.interval), 0)
    change = (velocity - play.velocity(earlier, everyone, WINDOW, 0)) / WINDOW
    seen = known(places)
    count = np.maximum(seen.sum(1), 1).astype(np.float32)[:, None, None]
    places = either(places, 0)
    places = places - places.sum(1, keepdims=True) / count
    drift = velocity.sum(1, keepdims=True) / count
    dx, dy = (places[:, :, None, axis] - places[:, None, :, axis] for axis in range(2))
    apart = np.sqrt(dx * dx + dy * dy)
    near = np.exp(apart / -NEAR) * (
        seen[:, :, None] & seen[:, None] & (everyone[:, None] != everyone)
    )
    rivals, pull = play.teams[:, None] != play.teams, near / (apart + 1)
    running = velocity - drift
    # [frame, player, other]: how fast the other runs at the player.
    towards = (dx * running[:, None, :, 0] + dy * running[:, None, :, 1]) * pull
    off_centre = np.abs(places - LOOK_AHEAD * drift) / 10
    columns = [
        np.minimum(length(velocity), 10),
        np.minimum(length(change), 6),
        np.log1p(-NEAR * np.log(np.maximum((near * ~rivals).max(2), np.exp(-2, dtype=np.float32)))),
        off_centre[..., 0],
        off_centre[..., 1],
        (places * drift).sum(-1) / 10,
        (towards * rivals).sum(2),
        (towards * ~rivals).sum(2),
    ]
    return np.stack(columns, -1), near


def ticks(play: Play, wanted: Flags) -> Ints:
    """The first wanted frame in each tick of the clock."""
    frames = np.flatnonzero(wanted)
    return frames[np.diff(np.floor(play.time[frames] / TICK + 1e-6), prepend=-np.inf) > 0]


def beliefs(play: Play, frames: Ints, told: dict[int, Floats], switch: Floats) -> Floats:
    """frames × players: the chance of being nearest the ball, given that frame and those before.

    `told` is what events say at some of the frames, by their place in `frames`.
    """
    found = np.zeros((len(frames), len(play.teams)), np.float32)
    belief, same = np.ones(len(play.teams), np.float32), np.eye(len(play.teams), dtype=np.float32)
    for first in range(0, len(frames), BATCH):
        batch, moves = frames[first : first + BATCH], switch[first : first + BATCH, None, None]
        values, onward = cues(play, batch)
        evidence = np.exp(np.clip(values @ (TEMPER * WEIGHTS), -15, 15))
        onward *= moves / (onward.sum(2, keepdims=True) + 1e-9)
        onward += (1 - moves) * same + 1e-7
        onward *= (evidence * known(play.positions[batch]) + 1e-12)[:, None]
        for at, step in enumerate(onward, first):
            belief = told[at] if at in told else belief @ step
            belief = found[at] = belief / belief.sum()
    return found


def centre_of(weights: Floats, places: Floats) -> tuple[Floats, Floats]:
    """The point that is least far from the weighted places, nearly, and that mean distance."""
    weights, places = weights * known(places), either(places, 0)
    pull = weights
    with np.errstate(invalid="ignore", divide="ignore"):
        for _ in range(3):
            centre = (pull[:, None] @ places)[:, 0] / pull.sum(1, keepdims=True)
            apart = length(places - centre[:, None])
            pull = weights / (apart + 3)
        return centre, (weights * apart).sum(1) / weights.sum(1)


def watched(play: Play, time: Times) -> Floats:
    """With hindsight, the ball at these sorted times; NaN where nobody is seen."""
    next_time = np.append(time, np.inf)[np.searchsorted(time, play.time - REACTION - TICK)]
    frames = ticks(play, next_time - play.time <= SETTLING)
    if not len(frames) or not len(play.teams):
        return np.full((len(time), 2), np.nan, np.float32)
    weights = beliefs(play, frames, {}, np.full(len(frames), SWITCH, np.float32))
    centres = centre_of(weights, play.positions[play.frame(play.time[frames] - REACTION / 2)])[0]
    return interpolated(time + REACTION, play.time[frames], centres)
