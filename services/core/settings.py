"""Everything that an operator can set, each from the variable OFFBALL_<NAME>."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, quote, urlencode

from pydantic import (
    Field,
    IPvAnyNetwork,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _verifying(url: str) -> str:
    """kombu checks no certificate unless told to, and redis-py knows only the short spellings."""
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    wanted = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    return f"{address}?{urlencode(options | {'ssl_cert_reqs': wanted})}"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OFFBALL_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("offball-data")
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    database_seconds: PositiveFloat = 60
    cors_origins: Annotated[list[str], NoDecode] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    # A worker runs this many jobs of each queue at once.
    concurrency: NonNegativeInt = 2
    batch_concurrency: NonNegativeInt = 2
    training_concurrency: NonNegativeInt = 1
    background_nice: int = Field(default=10, ge=0, le=19)
    threads: PositiveInt = Field(default_factory=_cores)
    device: str | None = Field(default=None, pattern=r"^(cpu|mps|(cuda|xpu)(:\d+)?)$")
    lease_seconds: PositiveFloat = 30
    sweep_seconds: PositiveFloat = 5
    grace_seconds: NonNegativeFloat = 20
    job_seconds: PositiveFloat = 3600
    training_seconds: PositiveFloat = 24 * 3600

    # These count from the change to a match. None keeps its old jobs and files until it is deleted.
    outdated_days: NonNegativeFloat = 7
    retention_days: NonNegativeFloat | None = None

    # Webhooks may go to these networks, and to public addresses unless that is turned off.
    webhook_networks: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    webhook_public: bool = True
    webhook_seconds: PositiveFloat = 15

    tenant_rate: PositiveFloat = 1000
    tenant_queued_jobs: PositiveInt = 10_000
    tenant_storage_bytes: PositiveInt = 10**12
    tenant_live_streams: PositiveInt = 50
    tenant_live_connections: PositiveInt = 500
    tenant_live_message_bytes: PositiveInt = 4_000_000
    tenant_live_frame_rate: PositiveFloat = 10_000

    max_request_bytes: PositiveInt = 2 * 10**9
    max_unpacked_bytes: PositiveInt = 4 * 10**9
    max_frames: PositiveInt = 1_000_000
    max_events: PositiveInt = 200_000
    max_people: PositiveInt = 100
    max_grid_side: PositiveInt = 256
    max_job_cells: PositiveInt = 2 * 10**9
    max_batch_items: PositiveInt = 50_000
    max_response_values: PositiveInt = 20_000_000

    @field_validator("cors_origins", "webhook_networks", mode="before")
    @classmethod
    def _split(cls, values: Any) -> Any:
        if isinstance(values, str):
            return [value.rstrip("/") for value in values.replace(",", " ").split()]
        return values

    def _sqlite_url(self, name: str) -> str:
        return f"sqlite:///{quote(str(self.data_dir.resolve() / name))}"

    @property
    def database(self) -> str:
        return self.database_url or self._sqlite_url("offball.db")

    @property
    def broker(self) -> str:
        if self.broker_url and self.broker_url.lower().startswith("rediss://"):
            return _verifying(self.broker_url)
        return self.broker_url or f"sqla+{self._sqlite_url('broker.db')}"
