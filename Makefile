PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs

demo: $(VENV)/.demo
	$(BIN)/prefpolicy demo

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal $(TESTS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrite docs/commands.md from --help, and the plugins' files and docs/formats.md from the source.
docs: $(VENV)/.dev
	$(BIN)/python -m tests.support.reference
	$(BIN)/python -m tests.support.plugins
	$(BIN)/python -m tests.support.formats

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[semantic]"
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[semantic,dev]"
	touch $@ $(VENV)/.demo
