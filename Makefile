PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint docs benchmark

demo: .venv/.installed
	$(BIN)/mcp-trace validate examples/traces --fail-on never --source-root . \
		--sarif build/demo/mcp-trace.sarif --junit build/demo/mcp-trace.junit.xml \
		--json build/demo/mcp-trace.json --summary build/demo/summary.md
	@echo "The reports are in build/demo/."

test: .venv/.installed-test
	$(BIN)/python -m pytest -q -n auto -m "not slow"

test-slow: .venv/.installed-test
	$(BIN)/python -m pytest -q -n auto -m slow

lint: .venv/.installed-test .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python scripts/generate_docs.py

benchmark: .venv/.installed
	$(BIN)/python benchmarks/run.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	@touch $@

.venv/.installed-%: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[$*]'
	@touch $@
