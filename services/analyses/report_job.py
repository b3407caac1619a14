"""The `report` job. Each report is a kind of its own, named by `report` in its request and spec."""

import operator
from functools import reduce
from typing import Annotated, Any

from pydantic import Field, RootModel

from services.core.discovery import collect
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.storage.backend import Backend

REPORTS: dict[str, JobType[Any]] = collect("services.analyses", "REPORT", "_report")


def _any(part: str) -> Any:
    union = reduce(operator.or_, (getattr(report, part) for report in REPORTS.values()))
    return Annotated[union, Field(discriminator="report")]


def _plan(backend: Backend, tenant: str, request: Any) -> Plan:
    check = REPORTS[request.report].plan
    assert check is not None
    return check(backend, tenant, request)


def _run(context: JobContext, spec: Any) -> Result:
    return REPORTS[spec.root.report].run(context, spec.root)


_spec: Any = RootModel.__class_getitem__(_any("spec"))
JOB_TYPE = JobType(_spec, _any("result"), _run, _any("request"), _plan)
