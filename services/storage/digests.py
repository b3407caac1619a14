"""Telling whether two uploads hold the same thing."""

import hashlib
from typing import IO, Any

from isal import igzip, isal_zlib

_PIECE = 4 << 20


def _hash(data: Any, limit: int) -> str:
    digest, size = hashlib.sha256(), 0
    while size <= limit and (piece := data.read(_PIECE)):
        digest.update(piece)
        size += len(piece)
    return digest.hexdigest()


def file_digest(content: IO[bytes], limit: int) -> str:
    """Of what the file unpacks to, since gzip stamps each copy with the time."""
    try:
        with igzip.open(content) as data:
            return _hash(data, limit)
    except (EOFError, igzip.BadGzipFile, isal_zlib.error):  # type: ignore[misc]
        content.seek(0)
        return _hash(content, limit)
    finally:
        content.seek(0)
