PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -p no:cacheprovider
LEARNING := tests/agents tests/training tests/examples
VARIANT ?= brandubh
MINUTES ?= 5

unexport PYTHONDONTWRITEBYTECODE

.PHONY: install train play test test-learning test-bounds test-rest test-cluster lint

train: .venv/ready
	$(BIN)/tafl train $(VARIANT) --minutes $(MINUTES)

play: .venv/playable
	$(BIN)/tafl play

install: .venv/ready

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

# A Ray head and two nodes, in Linux namespaces. It needs `unshare` and `ip`, and takes minutes.
test-cluster: .venv/ready
	$(PYTEST) tests/cluster/check_ray.py

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# pip unpacks and compiles bytecode on one core, and compiles much that is never imported.
INSTALL := $(BIN)/pip install --quiet --no-compile
UNUSED := /tests/|/pip/|/ray/(rllib|data|serve|tune|train|llm)/|/torch/(_inductor|onnx|testing/_internal)/
.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	-grep == constraints.txt | sort -r | xargs -P 2 -n 14 $(INSTALL) --no-deps
	$(INSTALL) -c constraints.txt -e ".[dev]"
	-$(BIN)/python -m compileall -qq -j0 -x '$(UNUSED)' .venv/lib
	touch .venv/playable $@

# Playing needs none of these. tafl_env/inputs/missing.py has the message for whatever does.
LEFT_OUT := torch|tensorboard|scipy|matplotlib|pettingzoo
NEEDS := import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")
.venv/playable: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -c '$(NEEDS)' | grep -vE '^($(LEFT_OUT))\b' > .venv/play.txt
	$(INSTALL) -c constraints.txt -r .venv/play.txt
	$(INSTALL) --no-deps -e .
	touch $@
