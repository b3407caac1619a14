"""Collects every provider's reader by name."""

from typing import TYPE_CHECKING, Literal

from services.core.discovery import collect
from services.readers.parsing.source import Provider

# The modules beside this one are left out, because they import it.
_BY_MODULE = {
    module: providers
    for folder in ("feeds", "gps", "providers", "tables")
    for module, providers in collect(f"services.readers.{folder}", "READS").items()
}
PROVIDERS: dict[str, Provider] = {
    name: provider for module in sorted(_BY_MODULE) for name, provider in _BY_MODULE[module].items()
}

if TYPE_CHECKING:
    ProviderName = str
else:
    ProviderName = Literal[tuple(PROVIDERS)]
