PYTHON ?= python3
BIN := .venv/bin
VARIANT ?= brandubh
MINUTES ?= 5

.PHONY: train play test test-plain test-bounds lint

train: .venv/ready
	$(BIN)/tafl train $(VARIANT) --minutes $(MINUTES)

play: .venv/ready
	$(BIN)/tafl play

# Numba checks no array bounds by default, so the tests marked `bounds` run with the checks on.
# Each half compiles its own kernels, so the halves run side by side.
test: .venv/ready
	$(MAKE) --no-print-directory -j2 test-plain test-bounds

test-plain: .venv/ready
	$(BIN)/pytest -q -m "not bounds"

test-bounds: .venv/ready
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -m bounds -p no:cacheprovider

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
