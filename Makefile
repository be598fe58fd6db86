PYTHON ?= python3
VENV ?= .venv
LOWEST ?= build/lowest
PYTEST = -m pytest -q -n 2 --dist worksteal $(TESTS)

.PHONY: demo test test-all test-lowest check

demo: $(VENV)/.demo
	$(VENV)/bin/python -m stx_jax.cli.demo

test: $(VENV)/.dev
	$(VENV)/bin/python $(PYTEST) -m "not slow"

# Adds the slow tests, and those that compare with PyTorch.
test-all: $(VENV)/.all
	$(VENV)/bin/python $(PYTEST)

# With every package of requirements.txt at its floor.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/python $(PYTEST) -m "not slow"

check: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# uv fills the environment over a minute sooner than pip.
$(VENV)/.demo $(VENV)/.dev: $(VENV)/.%: pyproject.toml requirements.txt
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet uv
	$(VENV)/bin/uv pip install --quiet --python $(VENV)/bin/python --editable ".[$*]"
	touch $@

$(VENV)/.all: $(VENV)/.dev
	$(VENV)/bin/python -m pip install --quiet --no-compile torch==2.13.0 --editable ".[gcs,judges]"
	touch $@

$(LOWEST)/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST)/bin/python --resolution lowest-direct -r requirements.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST)/bin/python --editable ".[dev]"
	touch $@
