PYTHON ?= python3
BIN := .venv/bin
# Extra papermill arguments, as in: make run ARGS="-p category music"
ARGS ?=
CHAPTER ?= cprfa
BUILD ?= .

.PHONY: install run test test-code test-notebooks test-pages breaks lint wheel bench book pages study notebooks

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[book,test]"
	touch $@

run: install
	$(BIN)/papermill notebooks/$(CHAPTER).ipynb out.ipynb $(ARGS)

# In three parts, which make --jobs runs side by side.
test: test-code test-notebooks test-pages

test-code: install
	$(BIN)/pytest tests --ignore tests/book/test_pages.py

test-notebooks: install
	$(BIN)/pytest --nbval notebooks examples

test-pages: install
	$(BIN)/pytest tests/book/test_pages.py

breaks: install
	$(BIN)/python tests/check_breaks.py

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
	$(BIN)/jupyter-book build . --path-output $(BUILD) --all --warningiserror --keep-going --nitpick

pages: install
	$(BIN)/python book/refresh.py

study: install
	$(BIN)/reprolib study book/study.yml $(ARGS)

# Refresh the outputs that nbval compares with.
notebooks: install
	$(BIN)/python notebooks/refresh.py notebooks/*.ipynb examples/*/*.ipynb
