"""Every provider."""

from typing import TYPE_CHECKING, Literal

from services.core.discovery import collect
from services.readers.parsing.source import Provider

PROVIDERS: dict[str, Provider] = {
    name: provider
    for providers in collect("services.readers", "READS").values()
    for name, provider in providers.items()
}

if TYPE_CHECKING:
    ProviderName = str
else:
    ProviderName = Literal[tuple(PROVIDERS)]
