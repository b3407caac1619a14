"""Compiling or loading the kernels at start, so that the first request does not wait for them."""

from dataclasses import replace

import numpy as np

from models.forecast import live
from models.map_models import MAP_MODELS
from models.options import Options
from models.preparation.prepare import prepare
from models.quality import Quality
from models.scene import Point, Scene, ScenePlayer
from models.simulation import simulate
from models.types import TEAMS
from services import maps
from services.kinds import timing
from services.settings import Settings
from services.storage import map_codec


def warm_models(settings: Settings) -> None:
    """Safe before a fork: it starts no threads."""
    players = [ScenePlayer(id=team, team=team, x=at, y=0) for at, team in enumerate(TEAMS)]
    scene = Scene(attacking_team="home", direction="+x", ball=Point(x=0, y=0), players=players)
    for model in MAP_MODELS:
        request = maps.Evaluation(sport="soccer", model=model, scene=scene, grid={"nx": 2, "ny": 2})
        map_codec.encode(maps.evaluate(request, settings).values, 1)
    live.warm()


def warm_preparation() -> None:
    """Not safe before a fork: Polars starts its threads."""
    untold = replace(simulate("soccer", 8), holder=None, possession=None)
    timing.warm(prepare(untold, "soccer", Options(), Quality()))
    rugby = simulate("rugby", 4)
    prepare(replace(rugby, ball=rugby.ball * np.nan), "rugby", Options(), Quality())
