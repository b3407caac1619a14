"""Each player's reaction time, top speed and control rate in each scene."""

import numpy as np

from models.domain.params import Params
from models.domain.scenes import Scenes
from models.domain.sport import Sport
from models.domain.types import Floats, InputError

STANDING_SPEED = 0.5


def check_players(params: Params, player_ids: list[str]) -> None:
    if unknown := sorted(params.players.keys() - player_ids):
        raise InputError(f"params.players: there is no player {unknown[0]!r}")


def top_speeds(scenes: Scenes, params: Params) -> Floats:
    own = (params.players.get(player) for player in scenes.player_ids)
    return np.array([(p and p.max_speed) or params.max_speed for p in own], dtype=np.float32)


def control_rates(scenes: Scenes, sport: Sport, params: Params) -> Floats:
    """Gives each λ, which is 0 for a player who takes no part."""
    rate = np.full(scenes.attacking.shape, params.control_rate_defence, np.float32)
    rate[scenes.keeper] *= params.keeper_factor
    rate[scenes.attacking] = params.control_rate_attack
    rate[~scenes.present | sport.left_out(scenes, params)] = 0
    return rate


def reaction_times(scenes: Scenes, params: Params) -> Floats:
    reaction = np.where(
        scenes.attacking, np.float32(params.reaction_attack), np.float32(params.reaction_defence)
    )
    for player, own in params.players.items():
        if own.reaction_time is not None:
            reaction[:, scenes.player_ids.index(player)] = own.reaction_time
    if params.turn_time:
        reaction += _turns(scenes) * np.float32(params.turn_time / np.pi)
    return reaction


def _turns(scenes: Scenes) -> Floats:
    """Gives how far each player must turn to face the ball. A defender may watch their mark."""
    position, velocity = _complex(scenes.positions), _complex(scenes.velocities)
    to_ball = _complex(scenes.ball)[:, None] - position
    turn = np.where(np.abs(velocity) < STANDING_SPEED, 0, _angle(velocity, to_ball))

    x, y = scenes.positions[..., 0], scenes.positions[..., 1]
    attacker_x = np.where(scenes.attacking & scenes.present, x, np.inf)
    attacker_y = np.nan_to_num(y)
    gaps = (attacker_x[:, None] - x[..., None]) ** 2 + (attacker_y[:, None] - y[..., None]) ** 2
    to_mark = np.take_along_axis(position, gaps.argmin(2), axis=1) - position
    return np.where(scenes.attacking, turn, np.minimum(turn, _angle(to_mark, to_ball)))


def _complex(xy: Floats) -> np.ndarray:
    return np.ascontiguousarray(xy).view(np.complex64)[..., 0]


def _angle(a: np.ndarray, b: np.ndarray) -> Floats:
    # Adding zero turns −0 into 0, so that the angle to a null vector is 0 and never π.
    return np.asarray(np.abs(np.angle(a * b.conj() + 0)))
