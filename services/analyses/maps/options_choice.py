"""A request for the pass options of one scene, and its answer."""

import numpy as np
from pydantic import BaseModel, Field

from models.domain.params import Params
from models.domain.scene import Point
from models.domain.types import NOBODY
from models.space.pass_options import PassOptions, pass_options
from models.sports import SPORTS
from services.analyses.maps.map_choice import SceneChoice
from services.core.settings import Settings
from services.rendering.formats import Picture


class SceneOption(BaseModel):
    player: str
    selection: float = Field(description="the chance of being picked, if the holder passes")
    completion: float = Field(description="the chance that the pass arrives")
    value: float = Field(
        description="completion × threat_there − (1 − completion) × threat_lost − the threat now"
    )
    threat_there: float = Field(description="once the pass has arrived")
    threat_lost: float = Field(description="the opponents' threat if it is lost")
    offside: bool
    target: Point = Field(description="where the pass would meet the player")


class SceneOptions(BaseModel):
    threat: float = Field(description="of the scene as it stands")
    best: str | None = Field(
        description="the most valuable option that is onside, likely to arrive and plausibly picked"
    )
    options: list[SceneOption] = Field(description="the holder's teammates, in the scene's order")


class OptionsEvaluation(SceneChoice):
    def compute(self, limits: Settings, base: Params | None = None) -> PassOptions:
        params = self.scene_params(limits, base)
        return pass_options(self.scene.batch(), SPORTS[self.sport].on(self.chosen_pitch), params)

    def answer(self, found: PassOptions) -> SceneOptions:
        players, best = self.scene.players, found.best[0]
        names = "selection", "completion", "value", "threat_there", "threat_lost", "offside"
        columns = {name: getattr(found, name)[0].tolist() for name in names}
        options = [
            SceneOption(
                player=players[at].id,
                target=Point(x=found.target[0, at, 0], y=found.target[0, at, 1]),
                **{name: column[at] for name, column in columns.items()},
            )
            for at in np.flatnonzero(~np.isnan(found.value[0]))
        ]
        return SceneOptions(
            threat=found.threat_now[0],
            best=None if best == NOBODY else players[best].id,
            options=options,
        )

    def draw(self, found: PassOptions, picture: Picture) -> bytes:
        from services.rendering.pass_picture import scene_options

        return scene_options(self.sport, self.chosen_pitch, self.scene, found, picture)
