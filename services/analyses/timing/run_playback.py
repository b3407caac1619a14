"""A run's scenario in the form of the playback route, with Ω and V_frame."""

from models.timing.replay import Replay
from services.analyses.maps import playback
from services.matches.matches import StoredMatch
from services.rendering.map_window import MapWindow


def scenario_bytes(match: StoredMatch, job_id: str, replay: Replay) -> bytes:
    playable = replay.playable
    maps = replay.maps(playable)
    grid = replay.map_setup.grid
    series = {"time": playable.time, "possession": playable.possession} | vars(maps)
    window = MapWindow(grid, series, maps.values.reshape(-1, grid.ny, grid.nx))
    omega, v_frame = replay.omega_and_v_frame
    arrays = playback.frame_arrays(replay.frames) | playback.map_arrays(window)
    return playback.encode(
        match,
        arrays | {"omega": omega.round(3), "v_frame": v_frame.round(5)},
        period=replay.run.period,
        grid=grid,
        job_id=job_id,
        model=replay.setup.model,
        **{name: getattr(replay, name) for name in ("shift", "start", "end", "v_scenario")},
    )
