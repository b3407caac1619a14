"""The JSON bodies that /docs offers, by the name of each route. The tests send every one."""

from typing import Any

MATCH_ID = "the match_id of an upload"

_TICKS = range(20)
_TRACKING = {
    "Period": [1 for _ in _TICKS],
    "Time [s]": [tick / 5 for tick in _TICKS],
    "Home_9_x": [20 + tick for tick in _TICKS],
    "Home_9_y": [5 for _ in _TICKS],
    "Away_4_x": [36 + tick / 2 for tick in _TICKS],
    "Away_4_y": [-3 for _ in _TICKS],
    "ball_x": [20.5 + tick for tick in _TICKS],
    "ball_y": [5 for _ in _TICKS],
    "Simulated": [True for _ in _TICKS],
}
_EVENTS = [{"Team": "Home", "Type": "shot", "Period": 1, "Start Time [s]": 3.6, "From": "9"}]
_SCENE = {
    "attacking_team": "home",
    "direction": "+x",
    "ball": {"x": 30, "y": 5},
    "holder": "9",
    "players": [
        {"id": "9", "team": "home", "x": 30, "y": 5, "vx": 4, "vy": 0},
        {"id": "7", "team": "home", "x": 36, "y": -12, "vx": 5, "vy": 1},
        {"id": "4", "team": "away", "x": 40, "y": 2},
        {"id": "1", "team": "away", "x": 50, "y": 0, "keeper": True},
    ],
}
_WINDOW = {
    "attacking_team": "home",
    "direction": "+x",
    "rate": 5,
    "ball": [[20.5 + tick, 5] for tick in _TICKS],
    "players": [
        {"id": "9", "team": "home", "positions": [[20 + tick, 5] for tick in _TICKS]},
        {"id": "4", "team": "away", "positions": [[36 + tick / 2, -3] for tick in _TICKS]},
    ],
}
_MAPS = {"kind": "maps", "model": "ppcf"}
_BATCH = {"matches": {"sport": "soccer"}, "analyses": [_MAPS]}
_SCHEDULE = {"Every night": {"cron": "0 3 * * *", "timezone": "Europe/Berlin", "batch": _BATCH}}
_WEBHOOK = {
    "Failures": {"url": "https://club.example/offball", "events": ["job.failed", "schedule.failed"]}
}

EXAMPLES: dict[str, dict[str, Any]] = {
    "upload_match": {
        "A simulated dribble": {
            "sport": "soccer",
            "name": "A simulated dribble",
            "options": {"home_direction": {"1": "+x"}},
            "tracking": _TRACKING,
        }
    },
    "upload_events": {"A shot": {"events": _EVENTS}},
    "relabel_match": {"A name and a tag": {"name": "First round", "tags": ["league"]}},
    "start_job": {
        "Pitch control": _MAPS | {"match_id": MATCH_ID},
        "Scoring chances in every frame": _MAPS
        | {"model": "obso", "frames": "all", "match_id": MATCH_ID},
        "Run timing": {"kind": "timing", "match_id": MATCH_ID},
    },
    "evaluate": {"Two against two": {"sport": "soccer", "model": "obso", "scene": _SCENE}},
    "forecast_now": {"A dribble": {"sport": "soccer", "window": _WINDOW}},
    "start_batch": {"Pitch control for every soccer match": _BATCH},
    "create_schedule": _SCHEDULE,
    "replace_schedule": _SCHEDULE,
    "create_webhook": _WEBHOOK,
    "replace_webhook": _WEBHOOK,
}
