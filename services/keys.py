"""API keys. Each belongs to a tenant, has a role, and is stored only as a hash."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import bindparam, insert, select, update

from services.backend import Backend
from services.errors import NotFoundError
from services.storage.database import Now
from services.storage.tables import keys

Role = Literal["read", "write"]


@dataclass(frozen=True)
class Caller:
    tenant: str
    role: Role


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


_LIVE = select(keys.c.tenant, keys.c.role).where(
    keys.c.digest == bindparam("digest"), keys.c.revoked_at.is_(None)
)


def authenticate(backend: Backend, key: str) -> Caller | None:
    with backend.read() as db:
        row = db.execute(_LIVE, {"digest": _digest(key)}).first()
    return Caller(*row) if row else None
