"""Every kind of job."""

from typing import Any

from services.jobs import ingest, maps
from services.jobs.kind import Kind

KINDS: dict[str, Kind[Any]] = {
    "ingest": ingest.KIND,
    "maps": maps.KIND,
}
