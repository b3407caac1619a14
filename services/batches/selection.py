"""Which matches a batch is for."""

from datetime import UTC, date, datetime, timedelta

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, exists, select

from models.domain.types import Label, Schema
from models.sports import SportName
from services.jobs.ledger import LIVE
from services.storage.tables import jobs, match_tags, matches


def being_read(match_id: ColumnElement[str]) -> ColumnElement[bool]:
    return exists().where(jobs.c.match_id == match_id, jobs.c.kind == "ingest", LIVE)


class Selection(Schema):
    """A match is selected if it meets every condition given. With none, all the tenant's are."""

    ids: list[Label] | None = Field(default=None, max_length=10_000)
    sport: SportName | None = None
    date_from: date | None = Field(default=None, description="played on this day or later")
    date_to: date | None = Field(default=None, description="played on this day or earlier")
    last_days: int | None = Field(
        default=None, ge=0, le=36_500, description="played at most so many days ago, by UTC"
    )
    tags: list[Label] = Field(default=[], max_length=50, description="it has all of these")

    def match_ids(self, db: Connection, tenant: str) -> list[str]:
        """List the oldest first. An id that names no match is kept, so that the batch says so."""
        wanted: list[ColumnElement[bool]] = [
            matches.c.ingest_job.is_not(None) | being_read(matches.c.id)
        ]
        if self.sport:
            wanted.append(matches.c.sport == self.sport)
        if self.date_from:
            wanted.append(matches.c.date >= self.date_from.isoformat())
        if self.date_to:
            wanted.append(matches.c.date <= self.date_to.isoformat())
        if self.last_days is not None:
            first = datetime.now(UTC).date() - timedelta(self.last_days)
            wanted.append(matches.c.date >= first.isoformat())
        for tag in self.tags:
            tagged = (match_tags.c.match_id == matches.c.id) & (match_tags.c.tag == tag)
            wanted.append(exists().where(tagged))
        own = select(matches.c.id).filter_by(tenant=tenant).order_by("created_at", "id")
        if self.ids is None:
            return list(db.scalars(own.where(*wanted)))
        named = own.where(matches.c.id.in_(self.ids))
        known = set(db.scalars(named.where(wanted[0])))
        return [*db.scalars(named.where(*wanted)), *sorted(set(self.ids) - known)]
