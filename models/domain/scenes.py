"""What a model sees: a batch of frames, each with a team in possession."""

from dataclasses import dataclass

import numpy as np

from models.domain.types import Flags, Floats, Ints


@dataclass(frozen=True)
class Scenes:
    player_ids: list[str]
    positions: Floats  # frames × players × 2, NaN where a player is absent
    velocities: Floats  # frames × players × 2
    ball: Floats  # frames × 2
    attacking: Flags  # frames × players: on the team in possession
    keeper: Flags  # frames × players
    holder: Flags  # frames × players
    direction: Ints  # frames: the sign of x towards which the attack plays
    restart: Flags  # frames: a throw-in, corner or goal kick

    def __getitem__(self, rows: slice | Ints | Flags) -> "Scenes":
        arrays = {name: array[rows] for name, array in vars(self).items() if name != "player_ids"}
        return Scenes(self.player_ids, **arrays)

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.positions[..., 0])

    @property
    def advance(self) -> Floats:
        """frames × players: x in the direction of attack."""
        return self.positions[..., 0] * self.direction[:, None].astype(np.float32)

    def squared_distance(self, places: Floats) -> Floats:
        """frames × n: from the ball to `places`, which has a row for every frame or one for all."""
        dx, dy = (places[..., axis] - self.ball[:, axis, None] for axis in range(2))
        return np.asarray(dx * dx + dy * dy)

    @property
    def ball_advance(self) -> Floats:
        return self.ball[:, 0] * self.direction.astype(np.float32)


@dataclass(frozen=True)
class Maps:
    """What a model returns for a batch of scenes."""

    values: Floats  # frames × points
    team_value: Floats  # frames
    # frames × players, NaN where absent. Attackers' shares add up to team_value;
    # a defender's is their part of what the defence wins.
    share: Floats
    at_position: Floats

    @classmethod
    def from_shares(
        cls, scenes: Scenes, values: Floats, share: Floats, at_position: Floats
    ) -> "Maps":
        """Marks absent players in place. `at_position` may have no columns."""
        team_value, absent = (share * scenes.attacking).sum(1), ~scenes.present
        share[absent] = np.nan
        if at_position.size:
            at_position[absent] = np.nan
        return cls(values, team_value, share, at_position)
