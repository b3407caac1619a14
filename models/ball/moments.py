"""When each touch really happened, judged without the ball.

The errors of an analyst's times form a hidden Markov chain. The evidence is how near each player
is to the event's coordinates, and whether the ball has time to reach the next player.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.ball.play import Play, Touches, either, length
from models.types import Floats, Times

STEP = 0.2
SHIFTS = np.arange(-20, 21) * STEP  # s added to an event's time
POINT_ERROR = 1.5  # m between an event's coordinates and its player
POINT_TAIL = 2.0
MEMORY = 0.5  # correlation of one event's error with the next one's
HASTE = 0.25  # s by which a pass may beat its usual flight time
ONE_TOUCH = 1.0
HOLD = 2.0  # s, the usual time on the ball
SAMPLE = 300  # touches that choose how late and how scattered the times are
BLOCK = 2000  # touches at once, to bound the memory
_HYPOTHESES = [(0, 0.08), *product((-2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2), (0.4, 0.9))]


def _fit(play: Play, touches: Touches) -> Floats:
    """touches × shifts: how well the player's place then agrees with the event's coordinates."""
    frames = play.frame(touches.time[:, None] + SHIFTS)
    miss = length(play.carried(frames, touches.actor[:, None]) - touches.point[:, None])
    fit = (1 + (either(miss, POINT_ERROR) / POINT_ERROR) ** 2) ** -POINT_TAIL
    fit[touches.exact] = SHIFTS == 0
    return fit


def _pace(play: Play, touches: Touches) -> Floats:
    """(touches − 1) × shifts × shifts: how likely the time from each touch to the next is."""
    spots = either(touches.point, play.place(play.frame(touches.time), touches.actor))
    flight = either(play.habits.flight_time(length(np.diff(spots, axis=0))), 0)
    flight *= touches.gives[:-1] & (np.diff(touches.actor) != 0)
    change = np.arange(1 - len(SHIFTS), len(SHIFTS)) * STEP
    spare = (np.diff(touches.time) - flight)[:, None] + change
    haste = HASTE * (0.5 + flight[:, None] / 2)
    held = (np.exp(-np.maximum(spare, 0) / HOLD) + 0.05) * (1 + np.tanh(spare / haste + 1)) / 2
    likely = held + ONE_TOUCH * np.exp(-0.5 * (spare / haste) ** 2) + 1e-3
    return sliding_window_view(likely.astype(np.float32), len(SHIFTS), 1)[:, ::-1]


def _priors(hypotheses: Times) -> tuple[Times, Times]:
    """For each mean and spread of the errors: the first shift, and each shift given the last."""
    mean, spread = hypotheses.T[..., None, None]

    def scattered(centre: Times, scale: Times) -> Times:
        weights = (1 + ((SHIFTS - centre) / scale) ** 2 / 5) ** -3
        return np.asarray(weights / weights.sum(-1, keepdims=True))

    expected = mean + MEMORY * (SHIFTS[:, None] - mean)
    return scattered(mean, spread)[:, 0], scattered(expected, spread * np.sqrt(1 - MEMORY**2))


def _forward(fit: Floats, pace: Floats, first: Times, onward: Times) -> tuple[Times, Times]:
    """touches × hypotheses × shifts, and each hypothesis's log likelihood."""
    beliefs, totals = np.empty((len(fit), *first.shape)), np.empty((len(fit), len(first), 1))
    belief = first
    for at in range(len(fit)):
        if at:
            belief = (beliefs[at - 1, :, None] @ (onward * pace[at - 1]))[:, 0]
        belief = belief * fit[at]
        totals[at] = belief.sum(1, keepdims=True)
        beliefs[at] = belief / totals[at]
    return beliefs, np.log(totals).sum((0, 2))


def _shifts(play: Play, touches: Touches) -> Times:
    fit, pace, hypotheses = _fit(play, touches), _pace(play, touches), np.array(_HYPOTHESES)
    evidence = _forward(fit[:SAMPLE], pace, *_priors(hypotheses))[1]
    evidence[0] += TRUST
    evidence -= np.abs(hypotheses[:, 0])
    if not (best := evidence.argmax()):
        return np.zeros(len(touches))
    first, onward = _priors(hypotheses[best, None])
    beliefs, later = _forward(fit, pace, first, onward)[0][:, 0], np.ones(len(SHIFTS))
    for at in range(len(fit) - 2, -1, -1):
        later = (onward[0] * pace[at]) @ (later * fit[at + 1])
        later /= later.sum()
        beliefs[at] *= later
    return np.asarray(beliefs @ SHIFTS / beliefs.sum(1))


TRUST = 3.0


def retimed(play: Play, touches: Touches) -> Touches:
    """The touches at their likeliest times, still in order."""
    blocks = (touches[at : at + BLOCK] for at in range(0, len(touches), BLOCK))
    shift = np.concatenate([_shifts(play, block) for block in blocks])
    time = np.maximum.accumulate(touches.time + shift)
    fixed = np.minimum.accumulate(np.where(touches.exact, touches.time, np.inf)[::-1])[::-1]
    shift = np.minimum(time, fixed) - touches.time
    return replace(
        touches,
        time=touches.time + shift,
        end_time=touches.end_time + shift,
        stop=touches.stop + shift,
    )
