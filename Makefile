# Each target sets up the environment it needs. Choose an interpreter with `make PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
LATEX := _build/pdf/_build/latex
NOTEBOOKS ?= $(sort $(wildcard notebooks/*.ipynb))

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book preview pdf student test lint unit notebooks lab refresh clean

# Execute every notebook and build the site. A warning fails the build.
book: $(INSTALLED)
	IRTLIB_PROGRESS=0 $(BIN)/jupyter-book build . --all --warningiserror --keep-going
	@echo "Open file://$(CURDIR)/_build/html/index.html"

# The same site in a fraction of the time, from the outputs that the notebooks hold.
preview: export BOOK_OUTPUTS := stored
preview: book

# A printable book from the stored outputs. A broken reference fails the build.
pdf: $(INSTALLED)
	@hash xelatex latexmk || { echo "make pdf needs a TeX installation: see book/contributing.md"; exit 1; }
	BOOK_OUTPUTS=stored $(BIN)/jupyter-book build . --builder latex --path-output _build/pdf --all --warningiserror
	cd $(LATEX) && max_print_line=1000 latexmk -xelatex -halt-on-error -silent estimating-ability.tex
	$(BIN)/python book/tools/check_pdf.py $(LATEX)/estimating-ability.log
	cp $(LATEX)/estimating-ability.pdf _build/
	@echo "Open file://$(CURDIR)/_build/estimating-ability.pdf"

# Copies of the notebooks without the solutions, to hand out.
student: $(INSTALLED)
	$(BIN)/python book/tools/student_copies.py _build/student $(NOTEBOOKS)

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

# JupyterLab shows the stored interactive figures only in notebooks that it trusts.
lab: $(INSTALLED)
	$(BIN)/jupyter-trust $(NOTEBOOKS) >/dev/null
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
