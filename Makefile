# The Python of .python-version, or else a later one. In this folder pyenv offers only the former.
PYTHON ?= $(or $(shell for name in python$$(cat .python-version) python3.15 python3; do \
	for folder in . /; do (cd $$folder && $$name -c \
	'import sys; assert sys.version_info >= (3, 14); print(sys.executable)') 2>/dev/null && exit; \
	done; done),$(error unseen needs Python 3.14 or later. Install it, or give PYTHON=PATH))
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all lint benchmarks coverage scorer

demo: $(VENV)/installed
	$(BIN)/unseen run examples/visits.csv --target recovery --out demo/visits.study

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -n 2

test-all: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n 2 --slow

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(VENV)/installed-benchmarks
	$(BIN)/python -m compileall -q src
	$(BIN)/python benchmarks/publish.py $(ONLY)

scorer: $(VENV)/installed-benchmarks
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/fit_scorer.py

coverage: $(VENV)/installed-benchmarks
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/interval_coverage.py
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/other_coverage.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
