PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint benchmark benchmark-gpu

demo: .venv/.core
	$(BIN)/animat evolve thermotaxis

test: .venv/.test
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.lint .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.benchmark
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/dynamics.py
	$(BIN)/python benchmarks/studies.py
	$(BIN)/python benchmarks/viewing.py
	$(BIN)/python benchmarks/sizes.py

benchmark-gpu: .venv/.benchmark-gpu
	$(BIN)/python benchmarks/gpu.py

.venv/.core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.test .venv/.lint .venv/.benchmark .venv/.benchmark-gpu: .venv/.%: .venv/.core
	$(INSTALL) --editable ".[$*]"
	touch $@
