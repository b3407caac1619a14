"""A batch's steps: job requests with the matches left out, to be filled in as each is started."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from models.domain.types import InputError, Label
from services.core.errors import describe

MAX_STEPS = 50
_ANY_ID = "0" * 24


@cache
def _requests() -> dict[str, Any]:
    from services.jobs.registry import JOB_TYPES  # The ingest job imports this module.

    return {name: kind.request for name, kind in JOB_TYPES.items() if kind.request}


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    if kind not in _requests():
        raise InputError(f"kind: must be one of {', '.join(_requests())}")
    return TypeAdapter(_requests()[kind])


def _resolved(value: Any, job_of: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_resolved(item, job_of) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"job_of"}:
        return job_of(str(value["job_of"]))
    return {name: _resolved(item, job_of) for name, item in value.items()}


class Step(BaseModel):
    """A step is the body of POST /v1/jobs, less `match_id` or `match_ids`.

    In place of a job's id, `{"job_of": LABEL}` takes the job of an earlier step.
    """

    model_config = ConfigDict(extra="allow", frozen=True)

    kind: Label
    label: Label | None = Field(default=None, description="by default, its kind")
    each_match: bool = Field(default=False, description="for a kind that takes `match_ids`")

    @property
    def _takes_one(self) -> bool:
        return "match_id" in getattr(_requests().get(self.kind), "model_fields", ())

    @property
    def per_match(self) -> bool:
        return self.each_match or self._takes_one

    def request(self, match_ids: list[str], job_of: Callable[[str], str]) -> Any:
        given = {"match_id": match_ids[0]} if self._takes_one else {"match_ids": match_ids}
        body = _resolved(self.model_extra, job_of) | given | {"kind": self.kind}
        return _adapter(self.kind).validate_python(body)


class ReportStep(Step):
    kind: Literal["report"] = "report"


def source(steps: Sequence[Step], at: int, label: str) -> int:
    """Find the nearest earlier step that has the label."""
    for earlier in reversed(range(at)):
        if label == (steps[earlier].label or steps[earlier].kind):
            if steps[earlier].per_match and not steps[at].per_match:
                raise InputError(f"job_of: {label!r} has a job for each match; this step needs one")
            return earlier
    raise InputError(f"job_of: no earlier step has the label {label[:60]!r}")


def check(steps: Sequence[Step], at: int, match_ids: list[str] | None = None) -> None:
    """Check all that can be known of a step without reading its matches."""

    def job_of(label: str) -> str:
        source(steps, at, label)
        return _ANY_ID

    if {"match_id", "match_ids"} & set(steps[at].model_extra or ()):
        raise InputError("match_id, match_ids: leave them out, as the batch fills them in")
    try:
        steps[at].request(match_ids or [_ANY_ID], job_of)
    except ValidationError as error:
        # How many matches there are may not be known yet.
        unknown = None if match_ids else ("too_short", "match_ids")
        if faults := [e for e in error.errors() if (e["type"], *e["loc"][-1:]) != unknown]:
            raise InputError(describe(faults)) from error


def checked(steps: list[Step], after: Sequence[Step] = ()) -> list[Step]:
    for number in range(len(steps)):
        try:
            check([*after, *steps], len(after) + number)
        except InputError as error:
            raise InputError(f"step {number}: {error}") from error
    return steps


Steps = Annotated[list[Step], Field(max_length=MAX_STEPS), AfterValidator(checked)]
