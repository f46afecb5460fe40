PYTHON ?= python3
BIN := .venv/bin
# The benchmarks' corpora: see docs/benchmarks.md.
DATA ?= ../shared/data
# The editable install links each file, so it is redone whenever the list of files changes.
FILES := $(shell find state stream -type f -not -name '*.pyc' | sort | cksum | cut -d' ' -f1)
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt \
	--config-settings editable_mode=strict --editable

.PHONY: setup demo test lint kafka bench chaos

setup: .venv/installed-base-$(FILES)

demo: setup
	$(BIN)/urnstream demo

test: lint
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest

lint: .venv/installed-test-$(FILES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

kafka: setup
	$(BIN)/python -m tests.broker

bench: .venv/installed-bench-$(FILES)
	$(BIN)/python -m load_tests.bench $(DATA) $(ARGS)

chaos: .venv/installed-test-$(FILES)
	$(BIN)/python -m load_tests.chaos $(ARGS)

EXTRAS_base := .
EXTRAS_test := .[s3,test]
EXTRAS_bench := .[s3,test,bench]

.venv/installed-%-$(FILES): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv ($*)"
	@$(INSTALL) '$(EXTRAS_$*)'
	@$(BIN)/python -m compileall -q build/__editable__.*
	@rm -f .venv/installed-*
	@touch $(foreach set,base $(if $(filter bench,$*),test) $*,.venv/installed-$(set)-$(FILES))

$(BIN)/python:
	$(PYTHON) -m venv .venv
