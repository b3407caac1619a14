"""What can be uploaded."""

from pydantic import BaseModel, Field

from api.access import guarded_router
from models.sports import SPORTS
from services.readers.feeds.event_providers import EVENT_PROVIDERS
from services.readers.gps import vendors
from services.readers.parsing.source import FileRole
from services.readers.registry import PROVIDERS
from services.readers.titles import TITLES

router = guarded_router("matches")


class ProviderInfo(BaseModel):
    name: str
    title: str = Field(description="as clubs know it")
    worn: bool = Field(description="players wear its devices, so it may need `pitch_corners`")
    files: dict[FileRole, str] = Field(description="what to send in each file field of an upload")


class Providers(BaseModel):
    providers: list[ProviderInfo] = Field(description="the values of an upload's `provider`")
    event_providers: list[ProviderInfo] = Field(description="the values of its `event_provider`")


def _info(name: str, files: dict[FileRole, str]) -> ProviderInfo:
    title = TITLES.get(name, name)
    return ProviderInfo(name=name, title=title, worn=name in vendors.READS, files=files)


@router.get("/providers")
async def list_providers() -> Providers:
    """List every provider, and the files that each needs."""
    events = {name: provider.files for name, provider in EVENT_PROVIDERS.items()}
    events["common"] = {"events": "CSV, Excel, Parquet or JSON"}
    return Providers(
        providers=[_info(n, PROVIDERS[n].files) for n in sorted(PROVIDERS)],
        event_providers=[_info(n, events[n]) for n in sorted(events)],
    )


@router.get("/sports")
async def list_sports() -> list[str]:
    """List the values of an upload's `sport`."""
    return list(SPORTS)
