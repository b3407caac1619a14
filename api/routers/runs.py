"""The runs that a timing job valued, and their counterfactual scenarios."""

from typing import Annotated, Literal

from fastapi import Path, Query, Request, Response

from api.access import Call, guarded_router
from api.queries import JobId, PagingQuery, Period, Seconds
from api.responses import NOT_MODIFIED, cached, json_response
from api.routers.maps import _FORMATS, RenderingQuery
from models.types import Team
from services import runs
from services.jobs import records
from services.kinds.timing import ValuedRun
from services.maps import Map
from services.paging import Page
from services.runs import Order, Scenario

router = guarded_router("runs")

RunId = Annotated[int, Path(ge=0, le=10**9)]
Shift = Annotated[
    float | Literal["best"], Query(description="seconds, negative for earlier; or `best`")
]


@router.get("/matches/{match_id}/runs", response_model=Page[ValuedRun], responses=NOT_MODIFIED)
def list_runs(
    request: Request,
    call: Call,
    match_id: str,
    paging: PagingQuery,
    job: JobId = None,
    player: Annotated[list[str] | None, Query(description="repeatable; all, if left out")] = None,
    team: Team | None = None,
    period: Period | None = None,
    sort: Annotated[Order, Query(description="values put the largest first")] = "start",
) -> Response:
    """`sort=lost` puts first the runs that another timing would have improved most."""
    match = call.match(match_id)
    source = records.finished(call.backend, match.id, "timing", None, job)

    def build() -> Response:
        return json_response(
            runs.list_page(
                call.backend, match, source, paging, sort, player, team=team, period=period
            )
        )

    return cached(request, source.id, build)


@router.get("/matches/{match_id}/runs/{run_id}", response_model=Scenario, responses=NOT_MODIFIED)
def get_scenario(
    request: Request, call: Call, match_id: str, run_id: RunId, shift: Shift = 0, job: JobId = None
) -> Response:
    """The play with the run shifted: every track, Ω and V_frame, at 10 Hz."""
    match = call.match(match_id)
    source = records.finished(call.backend, match.id, "timing", None, job)

    def build() -> Response:
        return json_response(runs.replay(call.backend, match, source, run_id, shift).scenario())

    return cached(request, f"{source.id} {run_id}", build)


@router.get(
    "/matches/{match_id}/runs/{run_id}/map", response_model=Map, responses=_FORMATS | NOT_MODIFIED
)
def get_scenario_map(
    request: Request,
    call: Call,
    match_id: str,
    run_id: RunId,
    time: Seconds,
    rendering: RenderingQuery,
    shift: Shift = 0,
    job: JobId = None,
) -> Response:
    """The control map of the scenario's frame nearest that time."""
    match = call.match(match_id)
    source = records.finished(call.backend, match.id, "timing", None, job)

    def build() -> Response:
        replay = runs.replay(call.backend, match, source, run_id, shift)
        return rendering.respond(replay.map_at(time), match)

    return cached(request, f"{source.id} {run_id}", build)
