PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-windows check-wheels lint benchmark screenshots

demo: $(READY)
	$(BIN)/chromview demo

test: $(READY)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

# Dask waits for Windows' coarse clock to repeat a value, which Wine's never does.
test-windows: export CHROMVIEW_WINE ?= $(CURDIR)/.wine
test-windows: export PATH := $(abspath $(BIN)):$(PATH)
test-windows: $(READY)
	.ci/wine -X utf8 -m pytest -q -p no:cacheprovider -k 'not dask' $(ARGS)
	$(BIN)/pytest -q tests/test_with_windows.py

check-wheels: export PATH := $(abspath $(BIN)):$(PATH)
check-wheels: $(READY)
	.ci/wheels

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: $(READY)
	QT_QPA_PLATFORM=xcb xvfb-run -a -s '-screen 0 1920x1080x24' $(BIN)/python docs/screenshots.py $(ARGS)

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14) and "chromview needs Python 3.11 to 3.13; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q chromview core
	touch $@
