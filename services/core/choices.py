"""What sets a job apart from others of its kind: the fields that its request gave."""

from typing import Annotated, Any

import orjson
from pydantic import BaseModel, Field

RequestChoices = Annotated[
    dict[str, Any] | None,
    Field(description="the fields that the job's request gave; null if they were not recorded"),
]

_LONGEST = 200  # bytes of JSON, so that all of a job's choices fit in a header
_LEFT_OUT = "..."


def _fits(value: Any) -> bool:
    return len(orjson.dumps(value)) <= _LONGEST


def _shortened(value: Any) -> Any:
    if isinstance(value, dict) and not _fits(value):
        value = {name: item if _fits(item) else _LEFT_OUT for name, item in value.items()}
    return value if _fits(value) else _LEFT_OUT


def choices_of(request: BaseModel) -> str:
    """Give them as JSON, with `...` for a long value. The job's result has every value in full."""
    given = request.model_dump(mode="json", exclude_unset=True, exclude={"kind", "match_id"})
    return orjson.dumps({name: _shortened(value) for name, value in given.items()}).decode()
