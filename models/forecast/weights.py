"""Weights and training state as flat, named arrays, which is what safetensors stores."""

from typing import Any, TypeVar

from numpy.typing import NDArray

Weights = dict[str, NDArray[Any]]
Array = TypeVar("Array")


def prefixed(arrays: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}


def within(arrays: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
