PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q --numprocesses=2 --dist=loadgroup
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo install test test-all test-slurm test-image test-label-studio test-lowest lint bench gpu-check

demo: install
	$(BIN)/alsweep name=demo data=demo_documents recipe=paper,quick -m seed=0-9
	@echo
	$(BIN)/alsweep report multirun/demo
	@echo "For the curves in MLflow: $(BIN)/alsweep ui"

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --editable '.[dev]'
	touch $@

test: install
	$(PYTEST)

# What `make test` leaves out, but for SLURM, the image and Label Studio. docs/development.md says what these need.
test-all: install node_modules/.package-lock.json
	$(PYTEST) -m 'corpora or models or browser or install or postgres or llama or slow'

test-slurm: install
	$(BIN)/pytest -q -m slurm

test-image: install
	$(BIN)/pytest -q -m image

test-label-studio: install .venv/label-studio/installed
	PATH="$$PATH:$(CURDIR)/.venv/label-studio/bin" $(BIN)/pytest -q -m label_studio

# In an environment of its own, since it pins other versions of our dependencies.
.venv/label-studio/installed: | .venv/installed
	$(BIN)/python -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile label-studio==1.23.2
	touch $@

test-lowest: install
	$(PIP) uv
	$(BIN)/uv venv --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --python .venv/lowest --resolution lowest-direct --editable '.[dev]'
	.venv/lowest/bin/$(notdir $(PYTEST))

# The checks of the labelling screen's JavaScript. The screen itself needs no package.
node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

lint: install node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	npm run --silent lint

bench: install
	$(PIP) --editable '.[bench]'
	$(BIN)/python -m benchmarks $(PARTS)

# Installs nothing: without a .venv it takes the PyTorch that is there. See docs/performance.md.
gpu-check:
	$(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON)) -m benchmarks.gpu_check $(ARGS)
