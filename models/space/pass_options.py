"""Every pass that is open to the holder: whether it is picked, whether it arrives, its value."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from models.domain.params import Params
from models.domain.scenes import Scenes
from models.domain.score_models import PassModel
from models.domain.sport import Sport
from models.domain.types import NOBODY, Flags, Floats, Ints
from models.kernels.options import FEATURES, LEAD, option_features, option_logits
from models.space.threat import chances, scene_threat, threat_at, threat_model

LOST_AT = 0.7  # A failed pass is taken to be lost this far along its way.
LIKELY = 0.5  # A pass that is on has at least this chance of arriving.
PLAUSIBLE = 0.05  # A pass that is on has at least this chance of being picked.
AIM_SPREAD = 0.25  # radians by which a pass's direction misses its receiver
LENGTH_SPREAD = 0.5  # of the logarithm of its length, over the distance to its receiver


@dataclass(frozen=True)
class PassOptions:
    """Arrays are frames × players, and NaN for all but the holder's teammates, unless marked."""

    selection: Floats
    completion: Floats
    value: Floats
    threat_there: Floats
    threat_lost: Floats  # the opponents', if they win the ball
    target: Floats  # frames × players × 2: where the pass would meet the player
    offside: Flags
    threat_now: Floats  # frames
    on: Flags  # The player is onside, and the pass is both LIKELY and PLAUSIBLE.
    best: Ints  # frames: the most valuable option that is on, or NOBODY

    def __getitem__(self, rows: slice | Ints | Flags) -> "PassOptions":
        return PassOptions(**{name: array[rows] for name, array in vars(self).items()})


def best_of(values: Floats, among: Flags) -> Ints:
    """Gives each row's column with the highest known value, or NOBODY."""
    among = among & ~np.isnan(values)
    return np.where(among.any(1), np.where(among, values, -np.inf).argmax(1), NOBODY)


def with_passer(scenes: Scenes, sport: Sport) -> Scenes:
    """Where a scene names no holder, it is the nearest attacker, if the ball is by that player."""
    unnamed = ~scenes.holder.any(1, keepdims=True)
    if not unnamed.any():
        return scenes
    gap = np.where(_teammates(scenes), scenes.squared_distance(scenes.positions), np.inf)
    nearest = np.arange(gap.shape[1]) == gap.argmin(1)[:, None]
    found = nearest & (gap <= (2 * sport.reach) ** 2) & unnamed
    return replace(scenes, holder=scenes.holder | found)


def _teammates(scenes: Scenes) -> Flags:
    return scenes.attacking & scenes.present & ~scenes.holder


def aimed_at(scenes: Scenes, ends: Floats) -> Ints:
    """Gives the teammate for whom a pass that ended at `ends` (frames × 2) was meant, or NOBODY.

    A pass may be cut out anywhere, so falling short of a player counts for little.
    """
    ways = scenes.positions + scenes.velocities * LEAD - scenes.ball[:, None]
    went = ends - scenes.ball
    to_players = ways[..., 0] + 1j * ways[..., 1]
    to_end = went[:, :1] + 1j * went[:, 1:]
    longer = np.log((np.abs(to_end) + 1) / (np.abs(to_players) + 1)) / LENGTH_SPREAD
    miss = (np.angle(to_end * to_players.conj()) / AIM_SPREAD) ** 2
    miss += np.where(longer > 0, longer**2, -longer)
    miss = np.where(_teammates(scenes) & ~np.isnan(miss), miss, np.inf)
    return np.where(np.isfinite(miss).any(1), miss.argmin(1), NOBODY)


def pass_features(scenes: Scenes, sport: Sport) -> Floats:
    """Gives a row of FEATURES for each teammate of the holder, by frame and then by column."""
    return option_features(
        scenes.ball,
        scenes.direction,
        scenes.positions,
        scenes.velocities,
        scenes.attacking,
        scenes.keeper,
        _teammates(scenes),
        scenes.restart,
        sport.team_size,
        sport.pitch.length / 2 - sport.goal.inset,
    )


@lru_cache(maxsize=16)
def _layers(model: PassModel) -> tuple[Floats, Floats, Floats]:
    """Gives the arguments of `option_logits`."""
    names, units = (*FEATURES, "intercept"), len(model.hidden_selection)
    direct = [[own.get(name, 0) for name in names] for own in (model.selection, model.completion)]
    hidden = [model.hidden.get(name, [0] * units) for name in names]
    output = [model.hidden_selection, model.hidden_completion]
    return (
        np.array(direct, np.float32),
        np.array(hidden, np.float32).T.copy(),
        np.array(output, np.float32),
    )


def pass_chances(scenes: Scenes, sport: Sport, params: Params) -> tuple[Floats, Floats, Flags]:
    """Gives each option's selection and completion, and flags those who are offside."""
    model, open_to = sport.passing, _teammates(scenes)
    offside = sport.left_out(scenes, params) & open_to
    logits = np.full((2, *open_to.shape), np.nan, np.float32)
    logits[:, open_to] = option_logits(pass_features(scenes, sport), *_layers(model))
    liking = np.exp(logits[0] - np.fmax.reduce(logits[0], 1, keepdims=True))
    liking[offside] *= model.offside_selection
    selection = liking / np.maximum(np.nansum(liking, 1, keepdims=True), 1e-30)
    completion = chances(logits[1])
    completion[offside] = np.minimum(completion[offside], model.offside_completion)
    return selection, completion, offside


def _threat_if_lost(scenes: Scenes, target: Floats, sport: Sport, params: Params) -> Floats:
    """The opponents have the ball where they win it, with no pass of their own to make."""
    turned = replace(
        scenes,
        attacking=~scenes.attacking,
        direction=-scenes.direction,
        restart=np.zeros_like(scenes.restart),
    )
    model = threat_model(sport, params).model_copy(update={"forward": 0, "backward": 0})
    places = target * np.float32(LOST_AT) + scenes.ball[:, None] * np.float32(1 - LOST_AT)
    return threat_at(turned, places, sport, params.model_copy(update={"threat": model}))


def pass_options(scenes: Scenes, sport: Sport, params: Params) -> PassOptions:
    """A pass's value is completion × threat there − (1 − completion) × threat lost − threat now."""
    scenes.check_values()
    scenes = with_passer(scenes, sport)
    selection, completion, offside = pass_chances(scenes, sport, params)
    corner = np.array([sport.pitch.length / 2 + sport.run_off, sport.pitch.width / 2], np.float32)
    target = scenes.positions + scenes.velocities * np.float32(LEAD)
    # These two, unlike `clip`, also give an absent player a finite place.
    target = np.fmax(np.fmin(target, corner), -corner)
    now = scene_threat(scenes, sport, params)
    there = threat_at(scenes, target, sport, params)
    lost = _threat_if_lost(scenes, target, sport, params)
    value = completion * there - (1 - completion) * lost - now[:, None]
    closed = np.isnan(completion)
    there[closed] = lost[closed] = target[closed] = np.nan
    # Completion is learnt from passes that were tried, so it flatters one that nobody would try.
    on = ~offside & (completion >= LIKELY) & (selection >= PLAUSIBLE)
    best = best_of(value, on)
    return PassOptions(selection, completion, value, there, lost, target, offside, now, on, best)
