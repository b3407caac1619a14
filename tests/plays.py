"""A constructed play whose best timing is known, as a file in the common schema."""

import numpy as np
import polars as pl

START, SPEED = 4.0, 6.0
# So that Ω lies just ahead of the runner, and the defenders count from where they stand.
PARAMS = {"ball_speed": 60, "reaction_attack": 0, "reaction_defence": 0, "offside": False}


def _speed(time):
    """From rest at START to full speed in a second, and back to rest two seconds later."""
    ramps = np.clip(np.minimum(time - START, START + 4 - time), 0, 1)
    return SPEED * (1 - np.cos(np.pi * ramps)) / 2


def _covered(time):
    fine = np.arange(-2, 20, 0.001)
    return np.interp(time, fine, np.cumsum(_speed(fine)) * 0.001)


def gap_play(delay=0.5, rate=10, seconds=12, catch=None):
    """Home_2 cuts across the pitch. A gap in a line of defenders crosses it `delay` s behind.

    Started that much later, the run would stay in the middle of the gap. With `catch`, Home_1
    passes to the runner half a second before that time.
    """
    time = np.arange(seconds * rate + 1) / rate
    level = _covered(time - delay) - 9
    gap = level + _speed(time - delay) * 10 / PARAMS["ball_speed"]
    tracks = {
        "Home_1": (0, level),
        "Home_2": (10, _covered(time) - 9),
        "Home_3": (-30, 0),
    }
    for shirt, offset in enumerate((-4, 4, -7, 7, -10, 10, -13, 13), 1):
        tracks[f"Away_{shirt}"] = (10, gap + offset)
    flown = np.clip((time - catch) * 2 + 1, 0, 1) if catch else 0 * time
    tracks["ball"] = (10 * flown, level + flown * (tracks["Home_2"][1] - level))
    columns = {"Period": 1, "Time [s]": time, "Possession": "Home"}
    columns["Holder"] = np.select([flown <= 0, flown >= 1], ["Home_1", "Home_2"], "")
    for name, track in tracks.items():
        for axis, values in zip("xy", track, strict=True):
            columns[f"{name}_{axis}"] = (values + 0 * time).round(4)
    return pl.DataFrame(columns).write_csv()
