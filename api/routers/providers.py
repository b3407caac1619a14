"""What can be uploaded."""

from pydantic import BaseModel, Field

from api.access import guarded_router
from services.readers.feeds.event_providers import EVENT_PROVIDERS
from services.readers.parsing.source import FileRole
from services.readers.registry import PROVIDERS

router = guarded_router("matches")


class ProviderInfo(BaseModel):
    name: str
    files: dict[FileRole, str] = Field(description="what to send in each file field of an upload")


class Providers(BaseModel):
    providers: list[ProviderInfo] = Field(description="the values of an upload's `provider`")
    event_providers: list[ProviderInfo] = Field(description="the values of its `event_provider`")


@router.get("/providers")
async def list_providers() -> Providers:
    """List every provider, and the files that each needs."""
    events = {name: provider.files for name, provider in EVENT_PROVIDERS.items()}
    events["common"] = {"events": "CSV, Excel, Parquet or JSON"}
    return Providers(
        providers=[ProviderInfo(name=n, files=PROVIDERS[n].files) for n in sorted(PROVIDERS)],
        event_providers=[ProviderInfo(name=n, files=events[n]) for n in sorted(events)],
    )
