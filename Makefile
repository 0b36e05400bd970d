# Each target sets up .venv with what it needs. Choose the interpreter with `make PYTHON=python3.12 ...`.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: leaderboard test test-slow lint speed

leaderboard: .venv/has-docgauge
	$(BIN)/docgauge run

test: .venv/has-dev
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: .venv/has-extras
	$(BIN)/pytest -m slow -rs

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

speed: .venv/has-docgauge
	$(BIN)/python benchmark/speed/run.py $(ONLY)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("docgauge needs Python 3.11 to 3.13. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/has-docgauge: pyproject.toml | $(BIN)/pip
	@echo "Installing docgauge and TensorFlow in .venv; this takes a few minutes, once." >&2
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/has-dev: .venv/has-docgauge
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@

.venv/has-extras: .venv/has-dev
	$(BIN)/pip install --quiet --editable ".[ray,encoder]"
	@touch $@
