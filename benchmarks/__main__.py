"""`python -m benchmarks [NAME ...]` runs every `bench_NAME.py`, or those named."""

import importlib
import pkgutil
import sys

import benchmarks

NAMES = [
    module.name.removeprefix("bench_")
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name.startswith("bench_")
]

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"there is no benchmark {name!r}; choose from {', '.join(NAMES)}")
    print(f"\n## {name}")
    importlib.import_module(f"benchmarks.bench_{name}").main()
