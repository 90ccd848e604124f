PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
VERSION := $(shell cat .python-version)
INTERPRETER := $(BIN)/python$(VERSION)
READY := $(VENV)/.installed
TOOLS := $(CURDIR)/_build/tools
UV := "$(TOOLS)/bin/uv"
SIDE_BY_SIDE := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto

.PHONY: book test env lint test-slow refresh lock

book: env  ## Execute every notebook at the papers' size, and build _build/html
	$(BIN)/skysift book

test: lint  ## Lint, test, and validate the notebooks that run in under about 30 s
	$(SIDE_BY_SIDE) --dist loadfile --nbval -m "not slow" tests notebooks

env: $(READY)  ## Only make the environment

lint: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: env  ## Run the long tests, and validate the other notebooks
	$(SIDE_BY_SIDE) -m slow tests
	$(BIN)/pytest -q --nbval -m slow notebooks

refresh: env  ## Execute every notebook and store its outputs in notebooks/
	$(BIN)/skysift refresh
	$(BIN)/python .github/readme_figure.py

lock: env  ## Pin the latest release of every library
	$(BIN)/uv pip compile --quiet --upgrade --universal --all-extras --no-header --no-annotate \
		--python-version $(VERSION) --output-file requirements.lock pyproject.toml

# uv is installed from outside the checkout, where pyenv would refuse a .python-version that it lacks.
$(READY): pyproject.toml requirements.lock .python-version
	@test -x $(UV) || { cd / && $(PYTHON) -m venv "$(TOOLS)" && \
		"$(TOOLS)/bin/pip" install --quiet --constraint "$(CURDIR)/requirements.lock" uv; }
	@test -x $(INTERPRETER) || $(UV) venv --quiet --clear $(VENV) 2>"$(TOOLS)/venv.log" || { \
		echo "Install Python $(VERSION) (from python.org or pyenv), then run make again: none was found or could be downloaded (see _build/tools/venv.log)." >&2; \
		exit 1; }
	$(UV) pip install --quiet --compile-bytecode --python $(INTERPRETER) \
		--constraint requirements.lock pip --editable ".[dev]"
	@touch $@
