# Each target sets up .venv first, and needs only Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
PY := $(VENV)/bin/python
READY := $(VENV)/installed

.PHONY: book site figures test lint run refresh bench clean

book: figures site

figures: $(READY)
	for file in notebooks/params/simulations-*.yaml; do $(PY) -m book.tools.run $$file || exit; done

site: $(READY)
	$(VENV)/bin/jupyter-book build . --warningiserror --keep-going --quiet
	@echo "Open _build/html/index.html"

test: lint site
	$(PY) -m pytest -n 2 --dist loadfile --nbval --nbval-current-env mptlib tests notebooks

lint: $(READY)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy

run: $(READY)
	@$(PY) -m book.tools.run $(CHAPTER) $(PARAMS)

refresh: $(READY)
	$(PY) -m book.tools.refresh

bench: $(READY)
	@$(PY) -m tests.benchmarks

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet -r requirements.txt -e .
	touch $@
