"""Weights and training state as flat, named arrays, which is what safetensors stores."""

from typing import Any

from numpy.typing import NDArray

Weights = dict[str, NDArray[Any]]


def prefixed(arrays: Weights, prefix: str) -> Weights:
    return {prefix + name: array for name, array in arrays.items()}


def within(arrays: Weights, prefix: str) -> Weights:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
