"""Finds the outside data in ../shared, which is no part of this repository."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


SHARED = ROOT.parent / "shared"


def missing(reason):
    """Skips the test, or fails it in CI, where everything must be present."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(path):
    if not (SHARED / path).exists():
        missing(f"../shared/{path} is absent; it is outside data, and not in this repository")
    return SHARED / path


def conformance(name):
    return json.loads(shared(f"conformance/{name}.json").read_text())
