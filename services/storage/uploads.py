"""Uploaded files, kept in the database as they were sent, so that hosts share no disk."""

import bz2
import errno
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib
from sqlalchemy import Connection, insert, select

from models.types import InputError
from services.errors import LimitError
from services.storage.tables import uploads

PIECE = 4 << 20
_PACKED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_LAYERS = 3  # a client may gzip what is packed already
_DISK = (errno.ENOSPC, errno.EIO, errno.EDQUOT)
_ZIP = b"PK\x03\x04"
_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile)


def store(db: Connection, job_id: str, number: int, content: IO[bytes]) -> None:
    position = 0
    while data := content.read(PIECE):
        row = {"job_id": job_id, "file": number, "position": position, "data": data}
        db.execute(insert(uploads), row)
        position += len(data)


def _pieces(db: Connection, job_id: str, number: int) -> Iterator[bytes]:
    query = select(uploads.c.data).where(uploads.c.job_id == job_id, uploads.c.file == number)
    query, position = query.execution_options(binary=True), 0
    while data := db.scalar(query.where(uploads.c.position == position)):
        position += len(data)
        yield data


def fetch(db: Connection, job_id: str, number: int, path: Path) -> None:
    with path.open("wb") as out:
        out.writelines(_pieces(db, job_id, number))


def _copy(data: IO[bytes], target: Path, room: int) -> int:
    """Stops soon after `room` bytes."""
    with data, target.open("wb") as out:
        while out.tell() <= room and out.write(data.read(PIECE)):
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
    """The size, and whether the file was replaced by its content."""
    unpacked, size = path.with_suffix(".unpacked"), path.stat().st_size
    with path.open("rb") as raw:
        start = raw.peek(10)
        if start.startswith(_ZIP):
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
            raise InputError(f"{name}: is a damaged or cut-short archive ({error})") from error
        if used + size > limit:
            what = f"{name}: the upload unpacks to too many bytes"
            raise LimitError(what, limit, "max_unpacked_bytes")
        if not replaced:
            return used + size
    raise InputError(f"{name}: is packed {_LAYERS} times over; send the file inside")
