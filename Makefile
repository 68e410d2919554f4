PYTHON ?= python3
BIN := .venv/bin
# Extra papermill arguments, as in: make run ARGS="-p category music"
ARGS ?=
CHAPTER ?= cprfa
BUILD ?= .

.PHONY: install run test test-code test-notebooks test-pages test-gpu breaks lint wheel bench book pages study rerun notebooks

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; v = sys.version_info[:2]; (3, 11) <= v <= (3, 13) or sys.exit("reprolib needs Python 3.11 to 3.13, and this is %d.%d. Name another, as in: make PYTHON=python3.12" % v)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[book,test]"
	touch $@

run: install
	$(BIN)/papermill notebooks/$(CHAPTER).ipynb out.ipynb $(ARGS)

# In three parts, two at a time.
test: install
	$(MAKE) --jobs=2 --output-sync --no-print-directory test-code test-notebooks test-pages

# With one thread, since a second would spin while the notebooks have its core.
test-code: install
	OMP_NUM_THREADS=1 $(BIN)/pytest tests --ignore tests/book/test_pages.py

test-notebooks: install
	$(BIN)/pytest --nbval notebooks examples

test-pages: install
	$(BIN)/pytest tests/book/test_pages.py

# It fails where torch can use no GPU.
test-gpu: install
	$(BIN)/pytest tests -m cuda

breaks: install
	$(BIN)/python tests/check_breaks.py

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

wheel:
	$(PYTHON) tests/check_installed.py $(ARGS)

bench: install .venv/peers/.installed .venv/released
	$(BIN)/python benchmarks/against/compare.py $(ARGS)

# The first release, with the one library of its that we no longer need.
.venv/released: | install
	$(BIN)/python -m pip install --quiet --no-deps --target $@.new pooch
	git archive 10a8d1a reprolib | tar -x -C $@.new
	mv $@.new $@

.venv/peers/.installed: benchmarks/against/peers.txt constraints.txt
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/python -m pip install --quiet $$(grep ^torch constraints.txt) -r $<
	touch $@

book: install
	$(BIN)/jupyter-book build . --path-output $(BUILD) --all --warningiserror --keep-going --nitpick

pages: install
	$(BIN)/python book/refresh.py

study: install
	$(BIN)/reprolib study book/study.yml $(ARGS)

# The plan from its start, beside the book and not in it.
rerun: install
	mkdir -p rerun
	cp book/plan.yml rerun/
	$(BIN)/reprolib study rerun/plan.yml $(ARGS)

# Refresh the outputs that nbval compares with.
notebooks: install
	$(BIN)/python notebooks/refresh.py notebooks/*.ipynb examples/*/*.ipynb
