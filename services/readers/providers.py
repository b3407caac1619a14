"""The reader for each provider."""

from collections.abc import Callable
from typing import Literal

from models.match import Recording
from services.readers import common, metrica
from services.readers.source import Source

Provider = Literal["common", "metrica"]

READERS: dict[Provider, Callable[[Source], Recording]] = {
    "common": common.read,
    "metrica": metrica.read,
}
