"""What a tenant uses, beside its limits."""

from api.access import Call, guarded_router
from services.tenants import limits
from services.tenants.limits import Usage

router = guarded_router("usage")


@router.get("/usage")
def get_usage(call: Call) -> Usage:
    with call.backend.read() as db:
        return limits.usage(db, call.backend.settings, call.tenant)
