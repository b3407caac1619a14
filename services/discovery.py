"""Tables that fill themselves: each module of a package may add its entries."""

import importlib
import pkgutil
from typing import Any


def collect(package: str, name: str) -> dict[str, Any]:
    """Each module's attribute of that name, by the module's name."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    modules = {m.name: importlib.import_module(f"{package}.{m.name}") for m in found}
    return {key: getattr(module, name) for key, module in modules.items() if hasattr(module, name)}
