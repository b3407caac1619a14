"""Uploads packed with gzip, bzip2, xz or zip."""

import bz2
import errno
import hashlib
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from models.domain.types import InputError
from services.core.errors import LimitError

_PIECE = 4 << 20
_PACKED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_LAYERS = 3  # A client may gzip what is packed already.
_DISK = (errno.ENOSPC, errno.EIO, errno.EDQUOT)
ZIP = b"PK\x03\x04"
_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile)


def _copy(data: IO[bytes], target: Path, room: int) -> int:
    """Copy the data and return its size, stopping soon after `room` bytes."""
    with data, target.open("wb") as out:
        while out.tell() <= room and out.write(data.read(_PIECE)):
            pass
        return out.tell()


def _unzip(path: Path, target: Path, room: int) -> int:
    """An archive of one file becomes that file. A workbook stays whole, but counts in full."""
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith("__MACOSX/")
        ]
        size = sum(member.file_size for member in members)
        if len(members) == 1 and size <= room:
            _copy(archive.open(members[0]), target, room)
        return size


def _unpack_once(path: Path, room: int) -> tuple[int, bool]:
    """Return the unpacked size, and whether the file was replaced by its content."""
    unpacked = path.with_suffix(".unpacked")
    size = path.stat().st_size
    with path.open("rb") as raw:
        start = raw.peek(10)
        if start.startswith(ZIP):
            size = _unzip(path, unpacked, room)
        for magic, opener in _PACKED.items():
            if re.match(magic, start):
                size = _copy(opener(raw), unpacked, room)
    if replaced := unpacked.exists():
        unpacked.replace(path)
    return size, replaced


def unpack(path: Path, name: str, used: int, limit: int) -> int:
    """Unpack the file in place if need be. Return the bytes used so far, this file's included."""
    for _ in range(_LAYERS):
        try:
            size, replaced = _unpack_once(path, limit - used)
        except (*_DAMAGE, zlib.error, isal_zlib.error) as error:  # type: ignore[misc]
            if isinstance(error, OSError) and error.errno in _DISK:
                raise
            raise InputError(f"{name}: is a damaged or cut-short archive") from error
        if used + size > limit:
            what = f"{name}: the upload unpacks to too many bytes"
            raise LimitError(what, limit, "max_unpacked_bytes")
        if not replaced:
            return used + size
    raise InputError(f"{name}: is packed {_LAYERS} times over; send the file inside")


def is_packed(start: bytes) -> bool:
    return any(re.match(magic, start) for magic in (ZIP, *_PACKED))


def content_digest(content: IO[bytes], limit: int) -> str:
    """Hash what the file unpacks to, since an archive holds the time at which it was made."""
    with ExitStack() as stack:
        stack.callback(content.seek, 0)
        start = content.read(10)
        data = content
        content.seek(0)
        if is_packed(start):
            path = Path(stack.enter_context(TemporaryDirectory(prefix="offball-"))) / "file"
            with path.open("wb") as out:
                shutil.copyfileobj(content, out, _PIECE)
            with suppress(InputError):  # The job that reads the file words the refusal.
                unpack(path, "", 0, limit)
            data = stack.enter_context(path.open("rb"))
        return hashlib.file_digest(cast(Any, data), "sha256").hexdigest()
