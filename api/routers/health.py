"""Probes for a load balancer, and metrics for Prometheus. They need no key."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from api.observing import REGISTRY
from api.problems import documented
from api.strict_queries import StrictRoute
from services.jobs.job_type import VERSION
from services.jobs.metrics import LedgerCollector
from services.jobs.readiness import obstacle

router = APIRouter(tags=["health"], route_class=StrictRoute)


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str = VERSION


@router.get("/healthz")
async def alive() -> Health:
    return Health()


@router.get("/readyz", responses=documented(503))
def ready(request: Request) -> Health:
    """Check that jobs can run: the database has room, the broker answers and a worker is there."""
    if cause := obstacle(request.app.state.backend):
        raise HTTPException(503, cause, {"Retry-After": "5"})
    return Health()


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(503))
def metrics(request: Request) -> Response:
    """Get the metrics of this process's requests, and of the whole service's jobs."""
    text = generate_latest(REGISTRY) + generate_latest(LedgerCollector(request.app.state.backend))
    return Response(text, media_type=CONTENT_TYPE_LATEST)
