"""Everything that an operator can set, each from the variable OFFBALL_<NAME>."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OFFBALL_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("offball-data")
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    cors_origins: Annotated[list[str], NoDecode] = []

    concurrency: PositiveInt = 2
    threads: PositiveInt = Field(default_factory=_cores)
    lease_seconds: PositiveFloat = 30
    sweep_seconds: PositiveFloat = 5

    max_request_bytes: PositiveInt = 2 * 10**9
    max_unpacked_bytes: PositiveInt = 4 * 10**9
    max_frames: PositiveInt = 1_000_000
    max_events: PositiveInt = 200_000
    max_people: PositiveInt = 100
    max_grid_side: PositiveInt = 256
    max_job_cells: PositiveInt = 2 * 10**9
    max_response_values: PositiveInt = 20_000_000

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split(cls, origins: Any) -> Any:
        if isinstance(origins, str):
            return [origin.rstrip("/") for origin in origins.replace(",", " ").split()]
        return origins

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir.resolve() / 'offball.db'}"

    @property
    def broker(self) -> str:
        return self.broker_url or f"sqla+sqlite:///{self.data_dir.resolve() / 'broker.db'}"
