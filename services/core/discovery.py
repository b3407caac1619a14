"""Tables that fill themselves: each module of a package may add its entries."""

import importlib
from pathlib import Path
from typing import Any


def collect(package: str, name: str, suffix: str = "") -> dict[str, Any]:
    """Gather the attribute `name` of each module under `package` whose name ends in `suffix`.

    The keys are the modules' names without the suffix.
    """
    root = Path(importlib.import_module(package).__path__[0])
    found = {}
    for path in sorted(root.rglob(f"[!_]*{suffix}.py"), key=lambda path: path.stem):
        dotted = ".".join(path.relative_to(root).with_suffix("").parts)
        module = importlib.import_module(f"{package}.{dotted}")
        if hasattr(module, name):
            found[path.stem.removesuffix(suffix)] = getattr(module, name)
    return found
