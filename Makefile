PYTHON ?= python3
BIN := .venv/bin
VARIANT ?= brandubh
MINUTES ?= 5

.PHONY: train play test lint

train: .venv/ready
	$(BIN)/tafl train $(VARIANT) --minutes $(MINUTES)

play: .venv/ready
	$(BIN)/tafl play

# Numba checks no array bounds by default, so the tests marked `bounds` run with the checks on.
test: .venv/ready
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
