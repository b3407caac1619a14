"""Accepting a batch: a row for it, and an item for each step of each match."""

from typing import Self

from pydantic import BaseModel, Field, ValidationInfo, field_validator, model_validator
from sqlalchemy import Connection, insert, select

from models.domain.types import InputError, Label, Schema
from services.batches.selection import Selection
from services.batches.steps import MAX_STEPS, ReportStep, Step, Steps, check, checked
from services.core.errors import BusyError, LimitError
from services.jobs.job_type import JobContext
from services.storage.backend import Backend
from services.storage.database import Now, new_id
from services.storage.tables import batch_items, batches, matches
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


def check_open_items(backend: Backend, db: Connection, tenant: str, more: int) -> None:
    """Refuse that many more items if the tenant's batches have no room for them."""
    most = backend.settings.max_batch_items
    used = limits.usage(db, backend.settings, tenant).batch_items
    if used + more > most:
        cause = f"this tenant's batches have {used:,} jobs to go; the limit is {most:,}"
        raise BusyError(cause, limits.RETRY_SECONDS)


def _check_joint_steps(db: Connection, tenant: str, batch: Accepted) -> None:
    """Refuse now a step for all the matches that would fail once every other step had run."""
    joint = [at for at, step in enumerate(batch.steps) if not step.per_match]
    if not joint:
        return
    own = select(matches.c.id, matches.c.sport).filter_by(tenant=tenant)
    sport_of = {row.id: row.sport for row in db.execute(own)}
    known = [match_id for match_id in batch.match_ids if match_id in sport_of]
    sports = sorted({sport_of[match_id] for match_id in known})
    for at in joint:
        step = f"step {at} ({batch.steps[at].kind})"
        if len(sports) > 1:
            raise InputError(
                f"matches: they are of {' and '.join(sports)}, and {step} takes one sport; "
                "give `matches.sport`"
            )
        try:
            check(batch.steps, at, known)
        except InputError as error:
            raise InputError(
                f"matches: {step} cannot take these {len(known):,}: {error}"
            ) from error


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
    _check_joint_steps(db, tenant, batch)
    used = limits.usage(db, backend.settings, tenant)
    limits.check_queue(used)
    check_open_items(backend, db, tenant, count)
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
