PYTHON ?= python3
BIN := .venv/bin
# Extra papermill arguments, as in: make run ARGS="-p category music"
ARGS ?=
CHAPTER ?= cprfa

.PHONY: install run test lint wheel bench book study notebooks

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[book,test]"
	touch $@

run: install
	$(BIN)/papermill notebooks/$(CHAPTER).ipynb out.ipynb $(ARGS)

test: install
	$(BIN)/pytest --nbval

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

wheel:
	$(PYTHON) tests/check_installed.py $(ARGS)

bench: install .venv/peers/.installed
	$(BIN)/python benchmarks/against/compare.py .venv/peers/bin/python $(ARGS)

.venv/peers/.installed: benchmarks/against/peers.txt constraints.txt
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/python -m pip install --quiet -c constraints.txt -r $<
	touch $@

book: install
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going --nitpick

study: install
	$(BIN)/reprolib study book/study.yml $(ARGS)

# Refresh the outputs that nbval compares with.
notebooks: install
	$(BIN)/python notebooks/refresh.py
