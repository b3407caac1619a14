"""Lists that come a page at a time."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Select, func, select

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: list[T]
    total: int
    next_offset: int | None = Field(description="the `offset` of the next page, if there is one")


class Paging(BaseModel, frozen=True):
    limit: int = 100
    offset: int = 0

    def page(self, items: list[T], total: int) -> Page[T]:
        following = self.offset + self.limit
        return Page(items=items, total=total, next_offset=following if following < total else None)

    def fetch(
        self, db: Connection, query: Select[Any], item: Callable[[Any], T], **equal: object
    ) -> Page[T]:
        """`equal` filters by column; None takes every value."""
        columns = query.selected_columns
        query = query.where(*(columns[k] == v for k, v in equal.items() if v is not None))
        total = db.execute(select(func.count()).select_from(query.subquery())).scalar_one()
        rows = db.execute(query.limit(self.limit).offset(self.offset)).all()
        return self.page([item(row) for row in rows], total)
