PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo lab test lint pins

demo: $(VENV)/.base
	$(BIN)/scoutbench demo demo

lab: $(VENV)/.base
	test -d demo || $(BIN)/scoutbench demo demo
	$(BIN)/scoutbench -C demo lab

test: lint
	$(BIN)/pytest -n auto --dist worksteal -rs

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# uv is many times faster, but only pip reads a mirror from pip's own settings.
install = $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e $(1) \
	|| $(BIN)/python -m pip install --quiet -c constraints.txt -e $(1)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,.)
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,'.[dev]')
	touch $@ $(VENV)/.base
