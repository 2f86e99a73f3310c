PYTHON ?= python$(shell cat .python-version)
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: install demo test lint wheel-test bench models

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev,dask]"
	$(BIN)/python -m compileall -q corpora lmkit compressor tools
	touch $@

demo: install
	rm -rf build/demo && mkdir -p build
	$(BIN)/lmkit prepare examples/news-ja.txt --language ja --exclude examples/pairs-ja.jsonl -o build/demo
	$(BIN)/lmkit train build/demo examples/pairs-ja.jsonl --method plm
	$(BIN)/lmkit compress --model build/demo --rate 0.6 < examples/sentences-ja.txt
	cat examples/sentences-ja.txt examples/sentences-en.txt | $(BIN)/lmkit compress --diff

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The README's examples, from a wheel in a clean environment with no extras, away from the source.
wheel-test: install
	rm -rf build/lib build/wheel && $(BIN)/pip wheel --quiet --no-deps --wheel-dir build/wheel .
	away=$$(mktemp -d) && trap 'rm -rf "$$away"' EXIT && $(PYTHON) -m venv $$away/venv \
	&& $$away/venv/bin/pip install --quiet build/wheel/*.whl pytest \
	&& mkdir $$away/tests && cp -r README.md docs examples $$away && cp tests/test_manual.py $$away/tests \
	&& cd $$away && venv/bin/pytest --quiet -k "examples and README or typed"

bench: install
	$(BIN)/python benchmarks/language_models.py $(DATA)
	$(BIN)/python benchmarks/compressing.py $(DATA)
	$(BIN)/python benchmarks/parsing.py $(DATA)

models: install
	$(BIN)/pip install --quiet --editable ".[train]"
	$(BIN)/python -m compressor.recipes $(DATA) build/models
