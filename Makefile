PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -p no:cacheprovider
LEARNING := tests/agents tests/training
VARIANT ?= brandubh
MINUTES ?= 5

.PHONY: train play test test-learning test-bounds test-rest lint

train: .venv/ready
	$(BIN)/tafl train $(VARIANT) --minutes $(MINUTES)

play: .venv/ready
	$(BIN)/tafl play

# Numba checks no array bounds by default, so the tests marked `bounds` run with the checks on.
# They need kernels of their own. Two jobs run at a time, so both sets compile side by side.
test: .venv/ready
	$(MAKE) --no-print-directory -j2 test-learning test-bounds test-rest

test-learning: .venv/ready
	$(PYTEST) -m "not bounds" $(LEARNING)

test-bounds: .venv/ready
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=1 $(PYTEST) -m bounds

test-rest: .venv/ready
	$(PYTEST) -m "not bounds" $(addprefix --ignore=,$(LEARNING))

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
