PYTHON ?= python3
BIN = .venv/bin
PIP = $(BIN)/pip install --quiet --disable-pip-version-check -c requirements.lock

.PHONY: install develop demo test lint benchmark lock
install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(PIP) -e .
	touch $@

develop: .venv/develop

.venv/develop: .venv/installed
	$(PIP) -e '.[dev,forecast]'
	touch $@

demo: install
	$(BIN)/offball demo $(if $(SERVE),--serve)

test: develop
	$(BIN)/pytest -n 2 --dist loadfile

lint: develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: develop
	$(PIP) -e '.[benchmark]'
	$(PIP) --no-deps openstarlab-spaceeval==0.0.10
	$(BIN)/python -m benchmarks $(ONLY)

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml -o requirements.lock
