"""Every pass that is open to the holder: whether it is picked, whether it arrives, its value."""

from dataclasses import dataclass, replace

import numpy as np

from models.domain.params import Params
from models.domain.scenes import Scenes
from models.domain.sport import Sport
from models.domain.types import NOBODY, Flags, Floats, Ints
from models.space.passing import ppcf_at
from models.space.threat import scene_threat, threat_at


@dataclass(frozen=True)
class PassOptions:
    """Arrays are frames × players, and NaN for all but the holder's teammates, unless marked."""

    selection: Floats
    completion: Floats
    value: Floats
    threat_there: Floats
    threat_lost: Floats  # the opponents', if they win the ball
    target: Floats  # frames × players × 2: where the pass would meet the player
    threat_now: Floats  # frames

    @property
    def best(self) -> Ints:
        """This is each frame's option of the highest value, or NOBODY where there is none."""
        known = ~np.isnan(self.value)
        return np.where(known.any(1), np.where(known, self.value, -np.inf).argmax(1), NOBODY)


def _teammates(scenes: Scenes) -> Flags:
    return scenes.attacking & scenes.present & ~scenes.holder


def aimed_at(scenes: Scenes, ends: Floats) -> Ints:
    """Gives the teammate for whom a pass that ended at `ends` (frames × 2) was meant, or NOBODY."""
    gaps = np.linalg.norm(scenes.positions - ends[:, None], axis=2)
    gaps = np.where(_teammates(scenes) & ~np.isnan(gaps), gaps, np.inf)
    return np.where(np.isfinite(gaps).any(1), gaps.argmin(1), NOBODY)


def pass_options(scenes: Scenes, sport: Sport, params: Params) -> PassOptions:
    scenes.check_values()
    open_to = _teammates(scenes)
    target = np.nan_to_num(scenes.positions + scenes.velocities * np.float32(0.5))
    distance = np.sqrt(scenes.squared_distance(target)) / np.float32(sport.pitch.length)
    control = ppcf_at(scenes, target, sport, params)
    completion = 1 / (1 + np.exp(-0.5 - 3 * control + 5 * distance))
    liking = np.where(open_to, completion * np.exp(-12 * distance), 0)
    selection = liking / np.maximum(liking.sum(1, keepdims=True), 1e-30)
    turned = replace(scenes, attacking=~scenes.attacking, direction=-scenes.direction)
    there, lost = (threat_at(own, target, sport, params) for own in (scenes, turned))
    now = scene_threat(scenes, sport, params)
    value = completion * there - (1 - completion) * lost - now[:, None]
    columns = (
        np.where(open_to, own, np.nan) for own in (selection, completion, value, there, lost)
    )
    selection, completion, value, there, lost = columns
    target[~open_to] = np.nan
    return PassOptions(selection, completion, value, there, lost, target, now)
