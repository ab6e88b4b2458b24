PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks coverage

demo: .venv/installed
	$(BIN)/unseen run examples/visits.csv --target recovery --out demo/visits.study

test: .venv/installed-dev
	$(BIN)/python -m pytest -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-benchmarks
	$(BIN)/python -m compileall -q src
	$(BIN)/python benchmarks/publish.py $(ONLY)

coverage: .venv/installed-benchmarks
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/interval_coverage.py
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/other_coverage.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
