# Every target sets up what it needs. PYTHON must be 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo lab monitoring test test-quick lint bench bench-page soak fuzz screenshot wheel clean

demo: $(VENV)/.runtime
	$(BIN)/federator demo $(ARGS)

lab: $(VENV)/.runtime
	$(BIN)/python -m tools.lab $(ARGS)

# With ARGS, a set for your own site. Without, the checkout's own generated files, the manual's reference among them.
monitoring: $(VENV)/.runtime
	$(if $(ARGS),$(BIN)/federator monitoring --out deploy $(ARGS),$(BIN)/python -m tools.generated)

# More workers than cores, since many tests wait for a peer.
test: $(VENV)/.dev
	$(BIN)/pytest -n 5 --dist loadfile --no-loadscope-reorder $(ARGS)

test-quick: $(VENV)/.dev
	$(BIN)/pytest -n 3 --dist worksteal --quick -rfE $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict federator
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

bench-page: $(VENV)/.dev
	$(BIN)/python -m benchmarks.page

soak: $(VENV)/.dev
	MODEL_SEEDS=1000 $(BIN)/pytest -q --maxfail 5 tests/fleet/test_model.py
	$(BIN)/python -m benchmarks.soak $(ARGS)

fuzz: $(VENV)/.dev
	$(BIN)/pip install --quiet atheris
	$(BIN)/python -m tools.fuzz $(ARGS)

screenshot: $(VENV)/.dev
	$(BIN)/python -m tools.screenshot

wheel: $(VENV)/.dev
	$(BIN)/python -m build --wheel

clean:
	rm -rf $(VENV) .peers .fuzz dist federator/loops/_compiled.*

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# An install compiles the loops, so it is done again when they change.
INSTALLED := pyproject.toml constraints.txt federator/loops/lines.py federator/loops/buffers.pxi

$(VENV)/.runtime: $(INSTALLED) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: $(INSTALLED) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/.runtime
