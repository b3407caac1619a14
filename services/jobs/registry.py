"""Every kind of job."""

from typing import Any

from services.core.discovery import collect
from services.jobs.job_type import JobType

JOB_TYPES: dict[str, JobType[Any]] = collect("services", "JOB_TYPE", "_job")
