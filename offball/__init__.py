"""The Python client of the offball service, and its command line."""

from typing import TYPE_CHECKING, Any

from offball.errors import JobError, OffballError

if TYPE_CHECKING:
    from offball.client import Client, Job, Map, Maps, Playback

__all__ = ["Client", "Job", "JobError", "Map", "Maps", "OffballError", "Playback"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from offball import client  # on first use, so that the command line starts quickly

    return getattr(client, name)
