PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip --disable-pip-version-check
RUN_PACKAGES := build-essential cmake portaudio19-dev
TEST_PACKAGES := asterisk-core-sounds-es-wav mosquitto openssl
# llama.cpp is compiled on install, and its image models would double the time.
export CMAKE_ARGS ?= -DLLAVA_BUILD=OFF
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell nproc)

.PHONY: demo test lint install lock

demo: install
	$(BIN)/callbox demo

install: .venv/installed-build

test: lint
	tools/system-packages $(TEST_PACKAGES)
	$(BIN)/callbox models build --profile cpu-fast
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed-%: pyproject.toml constraints.txt
	tools/system-packages $(RUN_PACKAGES)
	test -x $(BIN)/pip || $(PYTHON) -m venv --clear .venv
	$(PIP) install --constraint constraints.txt --editable '.[$*]'
	touch $@

# Locks what is installed now. The CPU and CUDA builds of torch share a version.
lock:
	$(PIP) freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt
