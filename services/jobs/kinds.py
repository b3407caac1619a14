"""Every kind of job."""

from typing import Any

from services.discovery import collect
from services.jobs.kind import Kind

KINDS: dict[str, Kind[Any]] = collect("services.kinds", "KIND")
