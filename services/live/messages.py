"""Divides a connection's message into its frames, its events and any subscription."""

from itertools import groupby
from typing import Literal, NamedTuple

import msgspec

from models.domain.types import InputError
from services.readers.live_frames import decode
from services.readers.parsing.nans import nan_to_null

ItemKind = Literal["frames", "events", "subscribe"]
MOST_ITEMS = 2000


class _Marks(msgspec.Struct, gc=False):
    """These members tell what an item is. Second Spectrum's feed has its frames in `data`."""

    type: object = None
    event: msgspec.Raw = msgspec.Raw()
    data: list[msgspec.Raw] | None = None


class Items(NamedTuple):
    """These are consecutive items of one kind. `first` is their place in the message."""

    kind: ItemKind
    first: int
    lines: list[bytes]


_MARKS = msgspec.json.Decoder(_Marks)
_LIST = msgspec.json.Decoder(list[msgspec.Raw])


def _kind_of(marks: _Marks) -> ItemKind:
    if marks.type == "subscribe":
        return "subscribe"
    return "events" if bytes(marks.event).startswith(b"{") else "frames"


def _kind(item: bytes) -> ItemKind:
    try:
        return _kind_of(decode(_MARKS, item))
    except InputError:
        return "frames"  # The frames' reader words the error.


def _one_line(item: bytes) -> bytes:
    return item.replace(b"\n", b" ").replace(b"\r", b" ")


def split(text: bytes) -> list[Items]:
    """A message is one JSON object, a list of them, or JSON Lines."""
    text = nan_to_null(text.strip())
    if text.startswith(b"["):
        raw = decode(_LIST, text)
    else:
        try:
            marks = decode(_MARKS, text)
            if marks.data is None:
                return [Items(_kind_of(marks), 0, [_one_line(text)])]
            raw = marks.data
        except InputError:
            if b"\n" not in text:
                raise
            raw = [line for line in text.split(b"\n", 2 * MOST_ITEMS) if line.strip()]
    if len(raw) > MOST_ITEMS:
        raise InputError(f"the message has too many items; the limit is {MOST_ITEMS:,}")
    found, first = [], 0
    for kind, group in groupby((_one_line(bytes(item)) for item in raw), _kind):
        found.append(Items(kind, first, list(group)))
        first += len(found[-1].lines)
    return found
