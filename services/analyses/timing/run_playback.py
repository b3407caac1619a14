"""A run's scenario in the form of the playback route, with Ω and V_frame."""

import numpy as np

from services.analyses.maps import playback
from services.analyses.timing.runs import Replay


def scenario_bytes(replay: Replay) -> bytes:
    scenario, maps, grid = replay.scenario(), replay.maps(), replay.map_setup.grid
    mapped, frames = ~np.isnan(maps.team_value), replay.frames
    columns = {"time": frames.time, "possession": frames.possession} | vars(maps)
    window = playback.MapWindow(
        grid,
        {name: columns[name][mapped] for name in playback.SERIES},
        maps.values[mapped].reshape(-1, grid.ny, grid.nx),
    )
    omega = np.stack([scenario.omega.x, scenario.omega.y, scenario.omega.radius], 1)
    arrays = playback.Tracks.plain(replay.match, frames).arrays() | window.arrays()
    named = ("job_id", "model", "shift", "start", "end", "v_scenario")
    return playback.encode(
        replay.match,
        arrays | {"omega": omega, "v_frame": scenario.v_frame},
        period=replay.run.period,
        grid=grid,
        **{name: getattr(scenario, name) for name in named},
    )
