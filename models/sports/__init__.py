"""Each module here is one sport: it defines `SPORT`, and needs no mention anywhere else."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Literal

from models.domain.sport import Sport

_FOUND = [import_module(f"{__name__}.{module.name}").SPORT for module in iter_modules(__path__)]
SPORTS: dict[str, Sport] = {sport.name: sport for sport in _FOUND}

if TYPE_CHECKING:
    SportName = str
else:
    # Pydantic checks requests against these names, and lists them in OpenAPI.
    SportName = Literal[*SPORTS]
