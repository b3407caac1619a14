"""The Python client of the offball service, and its command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offball.client import Client, JobError, OffballError

__all__ = ["Client", "JobError", "OffballError"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from offball import client  # on first use, so that the command line starts quickly

    return getattr(client, name)
