"""The part of a request that chooses its parameters."""

from collections.abc import Sequence

from pydantic import Field

from models.domain.match import Player
from models.domain.params import Params
from models.domain.scene import ScenePlayer
from models.domain.types import Label, Schema
from models.space.players import check_players


class ParamsChoice(Schema):
    params: Params = Params()
    parameter_set: Label | None = Field(
        default=None, description="a calibrate job's name or id; `params` overrides it"
    )

    def over(self, base: Params, players: Sequence[Player | ScenePlayer]) -> Params:
        params = base.overridden(self.params)
        check_players(params, [player.id for player in players])
        return params
