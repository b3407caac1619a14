"""The one way in which this project compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from models.kernels.cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiles on first use and caches on disk. A kernel frees the GIL, so threads add cores."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = KernelCache(compiled)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """Compiles a part of a kernel into its callers, with no reference counting of its arrays."""
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(F, numba.njit(**options)(function))
