"""API keys. Each belongs to a tenant, has a role, and is stored only as a hash."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection, bindparam, insert, select, update

from services.core.errors import NotFoundError
from services.storage.backend import Backend
from services.storage.database import Now
from services.storage.tables import keys, tenant_limits

Role = Literal["read", "write"]


@dataclass(frozen=True)
class Caller:
    tenant: str
    role: Role
    rate: float | None  # This is the tenant's own limit, if it has one.


class Key(BaseModel, from_attributes=True):
    id: str
    tenant: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


def _digest(key: str) -> str:
    # A key is 256 random bits, so a fast hash is as safe as a slow one.
    return hashlib.sha256(key.encode()).hexdigest()


def create(backend: Backend, tenant: str, role: Role = "write") -> str:
    """The key's id is its middle part, so that a leaked key can be found and revoked."""
    key_id = secrets.token_hex(6)
    key = f"ob_{key_id}_{secrets.token_hex(32)}"
    row = {"id": key_id, "digest": _digest(key), "tenant": tenant, "role": role}
    with backend.write() as db:
        db.execute(insert(keys).values(**row, created_at=Now()))
    return key


def list_all(backend: Backend) -> list[Key]:
    with backend.read() as db:
        return [Key.model_validate(row) for row in db.execute(select(keys).order_by("created_at"))]


def revoke(backend: Backend, key_or_id: str) -> None:
    named = (keys.c.id == key_or_id) | (keys.c.digest == _digest(key_or_id))
    with backend.write() as db:
        if not db.execute(update(keys).where(named).values(revoked_at=Now())).rowcount:
            raise NotFoundError("there is no such key; `offball keys list` shows their ids")


_CALLER = (
    select(keys.c.tenant, keys.c.role, tenant_limits.c.rate)
    .outerjoin_from(keys, tenant_limits, keys.c.tenant == tenant_limits.c.tenant)
    .where(keys.c.digest == bindparam("digest"), keys.c.revoked_at.is_(None))
)


def authenticate(backend: Backend, key: str) -> Caller | None:
    """Look the key up anew each time, so that revoking it counts at once in every process."""
    with backend.read() as db:
        row = db.execute(_CALLER, {"digest": _digest(key)}).first()
    return Caller(*row) if row else None


def revoked(db: Connection, sent: set[str]) -> set[str]:
    """Give those of these keys that no longer let anyone in."""
    by_digest = {_digest(key): key for key in sent}
    good = select(keys.c.digest).where(keys.c.digest.in_(by_digest), keys.c.revoked_at.is_(None))
    return sent - {by_digest[digest] for digest in db.scalars(good)} if sent else set()
