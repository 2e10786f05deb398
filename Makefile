PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(CURDIR)/.tools/bin:$(PATH)
export CHECKPOINT_DISABLE := 1
unexport PYTHONDONTWRITEBYTECODE  # the tests start the command hundreds of times

.PHONY: demo quick test lint bench tools

demo: .venv/installed
	@$(BIN)/python scripts/fetch_tools.py opentofu
	@sh examples/fleet/demo.sh

quick: .venv/installed
	$(BIN)/pytest -q -rN -n 2 --dist loadfile --no-programs tests/language tests/model tests/core

test: tools
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: tools
	$(BIN)/python -m benchmarks

tools: .venv/installed
	@$(BIN)/python scripts/fetch_tools.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]' py-rattler
	@touch $@
