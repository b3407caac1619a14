"""Probes for a load balancer. They need no key."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel

from api.problems import documented
from services.backend import Backend
from services.jobs.kind import VERSION

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str = VERSION


@router.get("/healthz")
async def alive() -> Health:
    return Health()


@router.get("/readyz", responses=documented(503))
def ready(request: Request) -> Health:
    """The database and the broker both answer."""
    backend: Backend = request.app.state.backend
    with backend.read() as db:
        db.exec_driver_sql("SELECT 1")
    if not backend.broker.reachable():
        raise HTTPException(503, "the broker is unavailable")
    return Health()
