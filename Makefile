PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := TEXTCNN_KERNEL_CACHE=$(abspath $(VENV))/kernels $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# Modules compile as they are first used. Without a cache, each process would compile them anew.
unexport PYTHONDONTWRITEBYTECODE
SOURCES := pyproject.toml hatch_build.py $(wildcard artifacts/*.textcnn) $(shell \
	find runtime/kernel runtime/textcnn training export labelling -type f -not -name '*.pyc' -not -name '*.so')
C_FILES := $(shell find runtime/kernel runtime/go runtime/java runtime/sqlite tests examples -name '*.[ch]')

.PHONY: demo test lint lint-bindings jar quality test-kernel test-integrations wheel release-check

demo: .venv-demo/installed
	.venv-demo/bin/textcnn score examples/reviews.csv

include runtime/kernel/library.mk

jar: $(VENV)/kernel-tools
	PATH="$(abspath $(BIN)):$$PATH" runtime/java/build-jar $(DIST)

test: $(VENV)/installed
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror --style=file:runtime/kernel/.clang-format $(C_FILES)
	PATH="$(abspath $(BIN)):$$PATH" .ci/kernel-checks warnings

lint-bindings: $(VENV)/kernel-tools
	.ci/system-packages
	PATH="$(abspath $(BIN)):$$PATH" .ci/lint-bindings

quality: $(VENV)/installed
	$(BIN)/python benchmarks quality

test-kernel: $(VENV)/kernel-tools
	.ci/system-packages
	PATH="$(abspath $(BIN)):$$PATH" .ci/kernel-checks platforms sanitizers emulated

wheel: $(VENV)/wheel-tools
	PATH="$(abspath $(BIN)):$$PATH" .ci/build-wheel dist

test-integrations: $(VENV)/integrations $(VENV)/kernel-tools
	.ci/system-packages
	PATH="$(abspath $(BIN)):$$PATH" pytest --quiet -o addopts=--import-mode=importlib tests/integrations

release-check:
	.ci/release-check

.venv-demo/installed: $(SOURCES)
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install --quiet .
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1'

# Not editable: the tests run against the package as it installs.
$(VENV)/installed: $(SOURCES) constraints.txt | $(BIN)/python
	$(INSTALL) '.[train,serve]' --group test --group lint
	touch $@

# The wheel's check runs the command, which needs the last four.
$(VENV)/wheel-tools: constraints.txt | $(BIN)/python
	$(INSTALL) --group kernel click cwcwidth numpy orjson
	touch $@

$(VENV)/kernel-tools: $(VENV)/installed $(VENV)/wheel-tools
	touch $@

$(VENV)/integrations: $(VENV)/installed
	$(INSTALL) '.[datatrove,ray,remote,spark]' --group integrations
	touch $@
