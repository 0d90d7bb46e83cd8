PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
PARTS ?= network gpu serving faults breadth reading dashboard endurance

.PHONY: demo test lint bench

demo: $(READY)
	$(BIN)/kinact demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	set -e; for part in $(PARTS); do $(BIN)/python benchmarks/$$part.py; done

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
