"""Accepting a batch: a row for it, and an item for each step of each match."""

from typing import Self

from pydantic import BaseModel, Field, ValidationInfo, field_validator, model_validator
from sqlalchemy import Connection, insert

from models.domain.types import InputError, Label, Schema
from services.batches.selection import Selection
from services.batches.steps import MAX_STEPS, ReportStep, Step, Steps, checked
from services.core.errors import BusyError, LimitError
from services.jobs.job_type import JobContext
from services.storage.backend import Backend
from services.storage.database import Now, new_id
from services.storage.tables import batch_items, batches
from services.tenants import limits


class NewBatch(Schema):
    name: Label | None = None
    matches: Selection = Selection()
    analyses: Steps = Field(default=[], description="run on each match in this order")
    reports: list[ReportStep] = Field(
        default=[], max_length=MAX_STEPS, description="run last, on the matches that did not fail"
    )

    @field_validator("reports")
    @classmethod
    def _check_reports(cls, reports: list[Step], info: ValidationInfo) -> list[Step]:
        return checked(reports, after=info.data.get("analyses", ()))

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.analyses and not self.reports:
            raise ValueError("analyses, reports: name at least one")
        return self


class Accepted(BaseModel):
    """A batch is stored in this form, with its matches settled."""

    name: str | None = None
    steps: list[Step]
    match_ids: list[str]

    def items(self) -> list[tuple[int, str | None]]:
        """List each item's step and match. A match's steps are adjacent, so that it ends early."""
        each = [number for number, step in enumerate(self.steps) if step.per_match]
        together = [(number, None) for number in range(len(self.steps)) if number not in each]
        return [*((number, match) for match in self.match_ids for number in each), *together]


def _insert(
    db: Connection, tenant: str, batch_id: str, batch: Accepted, schedule_id: str | None = None
) -> None:
    row = {"id": batch_id, "tenant": tenant, "schedule_id": schedule_id, "created_at": Now()}
    db.execute(insert(batches).values(**row, request=batch.model_dump_json()))
    common = {"batch_id": batch_id, "tenant": tenant, "status": "waiting"}
    items = [
        common | {"position": position, "step": step, "match_id": match_id}
        for position, (step, match_id) in enumerate(batch.items())
    ]
    db.execute(insert(batch_items), items)


def add(
    backend: Backend, db: Connection, tenant: str, new: NewBatch, schedule_id: str | None = None
) -> str:
    """Insert a batch. The caller must wake the batch queue after committing."""
    match_ids = new.matches.match_ids(db, tenant)
    if not match_ids:
        raise InputError("matches: no match meets these conditions")
    batch = Accepted(name=new.name, steps=[*new.analyses, *new.reports], match_ids=match_ids)
    count = len(batch.items())
    most = backend.settings.max_batch_items
    if count > most:
        raise LimitError(f"matches, analyses: these make {count:,} jobs", most, "max_batch_items")
    used = limits.usage(db, backend.settings, tenant)
    limits.check_queue(used)
    if used.batch_items + count > most:
        cause = f"this tenant's batches have {used.batch_items:,} jobs to go; the limit is {most:,}"
        raise BusyError(cause, limits.RETRY_SECONDS)
    limits.check_storage(used)
    _insert(db, tenant, batch_id := new_id(), batch, schedule_id)
    return batch_id


def accept(backend: Backend, tenant: str, new: NewBatch) -> str:
    with backend.write() as db:
        batch_id = add(backend, db, tenant, new)
    backend.broker.wake("batch")
    return batch_id


def after_upload(context: JobContext, analyses: list[Step]) -> str | None:
    """Return the id of a batch that is added in the transaction that stores the job's match."""
    if not analyses:
        return None
    batch_id = new_id()
    batch = Accepted(steps=analyses, match_ids=[str(context.claim.match_id)])
    context.effects.append(lambda db: _insert(db, context.claim.tenant, batch_id, batch))
    context.wakes.add("batch")
    return batch_id
