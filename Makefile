# Every target sets up .venv by itself. PYTHON must be 3.11 or newer.
PYTHON ?= python3
BIN = .venv/bin
# The PyTorch release that the tests and the figures in the docs were run with.
TORCH ?= torch==2.13.0

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/semconc demo -o output/demo

test: lint
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[dev]"
	touch $@
