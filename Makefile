PYTHON ?= python3
BIN = .venv/bin

.PHONY: install demo test lint benchmark lock
install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements.lock -e '.[dev]'
	touch $@

demo: install
	$(BIN)/offball demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/pip install --quiet -c requirements.lock -e '.[benchmark]'
	$(BIN)/pip install --quiet --no-deps openstarlab-spaceeval==0.0.10
	$(BIN)/python -m benchmarks $(ONLY)

lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --extra benchmark \
		--no-header --no-annotate pyproject.toml -o requirements.lock
