PYTHON ?= python3 python3.14 python3.13 python3.12 python3.11
BIN := .venv/bin
RUNNABLE := .venv/runnable
READY := .venv/ready
STORE_TESTS := tests/store/sessions tests/store/feed tests/store/test_damage.py tests/thinking tests/rest/test_streams.py \
  tests/store/redis/test_outages.py::test_a_full_redis_refuses_writes_clearly_and_still_reads_and_deletes
ONNX_RUNTIME := $(shell grep -o '^onnxruntime==[0-9.]*' requirements.txt)
HAS_ONNX_WHEEL := echo $(ONNX_RUNTIME) | $(BIN)/uv pip install -q --dry-run --no-deps --only-binary :all: -r - --python

# Some containers set this, and each of the many processes that the tests start would then compile its libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-engines test-system lint bench chaos lock

run: $(RUNNABLE)
	$(BIN)/thoughtline serve

test: $(READY)
	$(BIN)/pytest -n auto -m "not system"

test-engines: $(READY)
	for engine in redis7 valkey cluster; do \
	  TEST_ENGINE=$$engine $(BIN)/pytest -n auto -m "not system" $(STORE_TESTS) || exit 1; \
	done

test-system: $(READY)
	$(BIN)/pytest -n auto --dist loadfile -m system

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache

bench: $(READY)
	$(BIN)/python -m benchmarks $(ONLY)

chaos: $(READY)
	$(BIN)/python -m tests.chaos

# uv.lock records the package index in use, so only its hashed exports are kept.
lock: $(BIN)/uv
	$(BIN)/uv export -q --no-emit-project --no-header --all-extras -o requirements-dev.txt
	$(BIN)/uv export -q --no-emit-project --no-header --all-extras --no-dev -o requirements.txt

# uv is fetched by the first Python in PYTHON. If ONNX Runtime has no wheel for that one, .venv is made again with the
# next one that it has a wheel for.
$(BIN)/uv:
	$(firstword $(PYTHON)) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check uv
	@for python in $(PYTHON); do \
	  $$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue; \
	  $(HAS_ONNX_WHEEL) $$(command -v $$python) --target .venv/trial 2>/dev/null || continue; \
	  [ $$python = $(firstword $(PYTHON)) ] && break; \
	  echo "Using $$python, since ONNX Runtime has no wheel for $(firstword $(PYTHON))"; \
	  $$python -m venv --clear .venv && $(BIN)/pip install -q --disable-pip-version-check uv; exit; \
	done

$(RUNNABLE): requirements.txt
$(READY): requirements-dev.txt
$(RUNNABLE) $(READY): pyproject.toml | $(BIN)/uv
	@echo "Installing the dependencies into .venv"
	@if $(HAS_ONNX_WHEEL) $(BIN)/python 2>/dev/null; then : > .venv/excluded; else \
	  echo "ONNX Runtime has no wheel for this Python, so recall will match words and not meaning."; \
	  printf 'onnx\nonnxruntime\n' > .venv/excluded; \
	fi
	@$(BIN)/uv pip install -q --python $(BIN)/python -r $(filter %.txt,$^) --excludes .venv/excluded
	@$(BIN)/uv pip install -q --python $(BIN)/python --no-deps -e .
	@touch $@
