"""Space, run timing and forecasts from team-sport tracking.

`load` and `evaluate` compute in your own process. `Client` calls a running service.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from offball.errors import JobError, OffballError
from offball.results import Job, Map, Maps, MatchForecasts, Playback

if TYPE_CHECKING:
    from offball.client import Client
    from offball.library.analysis import players
    from offball.library.evaluation import evaluate, evaluate_passes
    from offball.library.loading import load
    from offball.library.match import Match
    from offball.library.reports import team_report

__all__ = [
    "Client",
    "Job",
    "JobError",
    "Map",
    "Maps",
    "Match",
    "MatchForecasts",
    "OffballError",
    "Playback",
    "evaluate",
    "evaluate_passes",
    "load",
    "players",
    "team_report",
]

# These are imported on first use, so that the client and the command line start quickly.
_MODULES = {
    "Client": "offball.client",
    "Match": "offball.library.match",
    "evaluate": "offball.library.evaluation",
    "evaluate_passes": "offball.library.evaluation",
    "load": "offball.library.loading",
    "players": "offball.library.analysis",
    "team_report": "offball.library.reports",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'offball' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
