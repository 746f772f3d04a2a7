# Each target sets up the environment it needs. Choose an interpreter with `make PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
LATEX := _build/pdf/_build/latex
NOTEBOOKS ?= $(sort $(wildcard notebooks/*.ipynb))
# The reader's edition is whole unless NOTEBOOKS is given.
CHOSEN := $(if $(filter file,$(origin NOTEBOOKS)),,$(NOTEBOOKS))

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

# The reader's edition without the solutions, to hand out.
student: $(INSTALLED)
	$(BIN)/python -m book.edition _build/student $(CHOSEN) --without-solutions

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

# The reader's edition. JupyterLab shows stored interactive figures only in notebooks that it trusts.
lab: $(INSTALLED)
	$(BIN)/python -m book.edition lab $(CHOSEN)
	-$(BIN)/jupyter-trust $(addprefix lab/,$(notdir $(NOTEBOOKS))) >/dev/null
	$(BIN)/jupyter-lab lab

# Store new outputs after a deliberate change: `make refresh NOTEBOOKS=notebooks/a_tour.ipynb`.
refresh: $(INSTALLED)
	$(BIN)/python book/tools/refresh.py $(NOTEBOOKS)

# Student copies stay, since an instructor may have edited them.
clean:
	rm -rf $(filter-out _build/student,$(wildcard _build/*)) _build/.doctrees

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[book,test]"
	touch $@
