"""Measures the error of the defenders' reply on play that it was not fitted on."""

import numpy as np

from models.domain.match import Match
from models.domain.types import Flags, Floats
from models.motion import reply
from models.motion.reply import FEATURES, HISTORY, ORIGIN, STEP, STEPS, Plays
from models.sports import SPORTS
from models.timing import replies
from models.timing.ticks import resample

NOTHING = np.zeros((STEPS, 2, FEATURES), np.float32)
FOLDS = 5
SPAN = STEPS * STEP - HISTORY[0]  # ticks that a play covers


def errors(plays: Plays, counted: Flags, weights: Floats) -> Floats:
    """Give the model's and constant velocity's error at 3.2 s, for each counted defender."""
    real = plays.defenders
    steady = real[ORIGIN] + (real[ORIGIN] - real[ORIGIN - 1]) * STEPS * STEP
    guesses = np.stack([reply.predict(plays, weights)[-1], steady])
    return np.asarray(np.linalg.norm(guesses - real[-1], axis=1)[:, counted])


def cross_validated(match: Match) -> tuple[Floats, Floats]:
    """Give the errors in five blocks of time, each held out, and the weights from all of them."""
    sport = SPORTS[match.info.sport].on(match.info.pitch)
    ticks = resample(match.frames, match.info.players)
    origins = replies.live_origins(ticks)
    found = []
    for held in np.array_split(origins, FOLDS):
        rest = origins[(origins < held[0] - SPAN) | (origins > held[-1] + SPAN)]
        weights = reply.fit(*replies.examples(ticks, sport, rest), NOTHING)
        found.append(errors(*replies.examples(ticks, sport, held), weights))
    return np.hstack(found), reply.fit(*replies.examples(ticks, sport, origins), NOTHING)
