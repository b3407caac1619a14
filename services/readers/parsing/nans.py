"""Python writes NaN into JSON, which no strict parser takes. It is read as null."""

import io
import mmap
import re
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

# This passes over strings and stops at a NaN. It is bounded so that other threads get their turn.
_UNTIL_NAN = re.compile(rb'(?s)(?:[^"N]++|"(?:[^"\\]++|\\.)*+"|N(?!aN)){0,50000}+')
_BOM = b"\xef\xbb\xbf"


def _write_with_nulls(text: bytes | mmap.mmap, write: Callable[[Any], object]) -> None:
    view = memoryview(text)
    last = text.rfind(b"NaN")
    at = 0
    while at <= last and (run := _UNTIL_NAN.match(text, at)):
        end = run.end()
        write(view[at:end])
        if text[end : end + 3] == b"NaN":
            write(b"null")
            end += 3
        if end == at:  # A string is not closed, which the parser will report.
            break
        at = end
    write(view[at:])


def nan_to_null(text: bytes) -> bytes:
    if b"NaN" not in text:
        return text
    _write_with_nulls(text, (out := io.BytesIO()).write)
    return out.getvalue()


def _mapped(data: IO[bytes]) -> mmap.mmap:
    data.flush()
    return mmap.mmap(data.fileno(), 0, access=mmap.ACCESS_READ)


def decode_file(data: IO[bytes], kind: Any) -> Any:
    """Parse a file of any size. Members typed `msgspec.Raw` stay on the disk until decoded."""

    def decode(text: mmap.mmap) -> Any:
        start = len(_BOM) if text[: len(_BOM)] == _BOM else 0
        return msgspec.json.decode(memoryview(text)[start:], type=kind, strict=False)

    text = _mapped(data)
    try:
        return decode(text)
    except msgspec.DecodeError as error:
        if isinstance(error, msgspec.ValidationError) or text.find(b"NaN", 0) < 0:
            raise
    with TemporaryFile() as copy:
        _write_with_nulls(text, copy.write)
        text = _mapped(copy)  # This lets the original go, so that only one is ever in memory.
    return decode(text)
