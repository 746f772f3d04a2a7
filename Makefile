# Each target sets up the environment it needs. Choose an interpreter with `make PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
NOTEBOOKS ?= $(sort $(wildcard notebooks/*.ipynb))

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book test lint unit notebooks lab refresh clean

# Execute every notebook and build the site. A warning fails the build.
book: $(INSTALLED)
	IRTLIB_PROGRESS=0 $(BIN)/jupyter-book build . --all --warningiserror --keep-going
	@echo "Open file://$(CURDIR)/_build/html/index.html"

test: lint unit notebooks

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

unit: $(INSTALLED)
	$(BIN)/pytest -q

# Rerun the notebooks and compare their text outputs with the stored ones.
notebooks: $(INSTALLED)
	$(BIN)/pytest -q --nbval --nbval-current-env $(NOTEBOOKS)

lab: $(INSTALLED)
	$(BIN)/jupyter-lab notebooks

# Store new outputs after a deliberate change: `make refresh NOTEBOOKS=notebooks/a_tour.ipynb`.
refresh: $(INSTALLED)
	$(BIN)/python book/tools/refresh.py $(NOTEBOOKS)

clean:
	rm -rf _build

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[book,test]"
	touch $@
