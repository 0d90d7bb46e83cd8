PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
PARTS ?= network gpu serving faults breadth reading dashboard studio endurance

.PHONY: demo test lint lint-js bench

demo: $(READY)
	$(BIN)/kinact demo

# Offline, the first line fails, and the tests of the camera are skipped.
test: lint
	-$(BIN)/python -m kinact_core.camera.weights
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(READY) lint-js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Only these checks need Node.js, so without it they are skipped, except in CI.
ifeq ($(shell command -v npm)$(CI),)
lint-js:
	@echo "The JavaScript is not checked: that needs npm."
else
lint-js: node_modules/.installed
	npm run --silent lint
endif

bench: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	set -e; for part in $(PARTS); do $(BIN)/python benchmarks/$$part.py; done

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

node_modules/.installed: package.json
	npm install --silent --no-package-lock
	touch $@
