# `make report` and `make test` set up their own environment in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: report test lint bench

report: $(VENV)/.with-test
	$(BIN)/miasuite validate --out out

test: $(VENV)/.with-test
	$(BIN)/python -m pytest -n 2

# mypy cannot follow the mapping from folders to packages, so it reads an installed copy.
lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build
	$(BIN)/python -m pip install --quiet --no-deps --target build/typed .
	cd build/typed && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml -p miasuite

bench: $(VENV)/.with-bench
	$(BIN)/python benchmarks/run_all.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
