"""The one way in which this project compiles a function."""

import zlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# numba's cache notices a change only in a kernel's own file, not in the parts that it inlines.
_SOURCES = sorted(f.read_bytes() for f in files(__package__).iterdir() if f.name.endswith(".py"))
_REVISION = f"{zlib.crc32(b''.join(_SOURCES)):08x}"


def kernel(function: F) -> F:
    """Compiled once and cached on disk. It frees the GIL, so threads give it more cores."""
    function.__qualname__ += f"_{_REVISION}"  # names the cache's file
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: F) -> F:
    """A part of a kernel: call-free, with no reference counting of its arrays."""
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(F, numba.njit(**options)(function))
