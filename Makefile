PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Packages that tests need beside the locked ones, each in a folder of its own.
SIDE := .venv/side
ROM ?= $(TALLGRASS_ROM)
export ROM
# For check-vllm: the model, the recorded runs that it is timed on, and an environment with vLLM.
MODEL ?= bobcat-1.1-nvfp4
TOLERANCE ?= 0.5
RUNS ?= $(SIDE)/runs
VLLM_ENV ?= $(SIDE)/gpu

# For sprout.
ROUNDS ?= 4

# For bench: the recorded games, and the flags of benchmarks.peers.
GAMES ?= $(SIDE)/$(if $(ROM),gold,showdown)
PEERS ?=

.PHONY: play sprout test lint bench check-vllm check-containers drills stubs dashboards lock

# With ROM=FILE, Gold in the viewer. Without, ten Showdown battles.
play: export PYTHONDONTWRITEBYTECODE :=
play: .venv/.play
ifeq ($(ROM),)
	@$(BIN)/tallgrass play showdown --games 10
	@echo "To play Gold:         make play ROM=path/to/gold.gbc" >&2
	@echo "For all the commands: $(BIN)/tallgrass --help" >&2
else
	@$(BIN)/tallgrass play gold --rom "$$ROM" --until badges=16 --watch
endif

# Trains a model like sprout into sprout/best. After a stop, the same command goes on.
sprout: .venv/.dev
	TALLGRASS_ROM="$$ROM" $(BIN)/tallgrass train \
		'gold --until badges=16 --games 2 --max-decisions 5000 --stuck-after 300' \
		'showdown --games 400 --votes 1 --jobs 4' \
		--teacher reference \
		--teacher-plays 'gold --until badges=16 --games 4 --noise 0.1' \
		--teacher-plays 'showdown --games 5000 --votes 1 --jobs 8' \
		--teacher-plays 'showdown --format gen9randombattle --games 600 --votes 1 --jobs 8' \
		--vary gold=10 --steps 4000 --batch 96 --by badges --rounds $(ROUNDS) --out sprout

# Tests often wait for a server, so three workers keep two cores busy. They start hundreds of
# commands, each of which would compile the source again without bytecode.
test: .venv/.dev
	$(MAKE) --no-print-directory --jobs 2 lint $(SIDE)/numpy-1.26.4 $(SIDE)/tools .venv/.compiled
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 3 --dist loadfile \
		--no-loadscope-reorder

lint: .venv/.dev $(SIDE)/vllm-0.31.0
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=$(SIDE)/vllm-0.31.0 $(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/python scripts/stubs.py --check
	$(BIN)/python -m scripts.dashboards --check

bench: .venv/.dev $(GAMES)
	$(BIN)/python -m benchmarks.tokens '$(GAMES)'
	$(BIN)/python -m benchmarks.prefill
	$(BIN)/python -m benchmarks.serving '$(GAMES)'
	$(BIN)/python -m benchmarks.gateway
	$(BIN)/python -m benchmarks.sprout '$(GAMES)'
	$(BIN)/python -m benchmarks.scorer
	$(BIN)/python -m benchmarks.showdown
	$(BIN)/python -m benchmarks.ledger
ifneq ($(PEERS),)
	$(BIN)/python -m benchmarks.peers '$(GAMES)' $(PEERS)
endif
ifneq ($(ROM),)
	$(BIN)/python -m benchmarks.client --rom "$$ROM"
	$(BIN)/python -m benchmarks.client --rom "$$ROM" --long
	TALLGRASS_ROM="$$ROM" $(BIN)/python -m benchmarks.viewer '$(GAMES)'
endif

# On vLLM behind Triton: the Engine suite with MODEL, a drill with tiny models, and MODEL's speed.
check-vllm: $(VLLM_ENV)/bin/pytest $(RUNS)
	$(VLLM_ENV)/bin/tallgrass pull '$(MODEL)'
	$(VLLM_ENV)/bin/pytest tests/contracts/test_engine.py -k vllm \
		--vllm-model '$(MODEL)' --vllm-tolerance $(TOLERANCE)
	TALLGRASS_ROM="$$ROM" $(VLLM_ENV)/bin/pytest tests/drills/test_vllm.py
	$(VLLM_ENV)/bin/python -m benchmarks.serving '$(RUNS)' --model '$(MODEL)' --engine vllm

# Builds the CPU and client images, and plays through the compose file and the CPU overlay's pod.
# With ROM=FILE, Gold too. It takes podman, or else Docker; CONTAINER_ENGINE=docker chooses.
check-containers: .venv/.dev $(SIDE)/tools
	$(BIN)/pytest tests/deploy/containers/check.py --capture no

# About 30 minutes. `make test` runs these tests at a small size.
drills: .venv/.dev
	$(BIN)/pytest tests/drills --full-size --capture no --timeout 1200
	$(BIN)/pytest tests/client/bulk -k flat_memory --full-size --capture no --timeout 1200
	$(BIN)/python -m benchmarks.overload

stubs: .venv/.dev
	$(BIN)/python scripts/stubs.py

dashboards: .venv/.dev
	$(BIN)/python -m scripts.dashboards

# Keeps the versions that still fit. Delete requirements.lock first to take the newest.
lock: $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal \
		--python-version 3.11 --no-annotate --custom-compile-command 'make lock' \
		--quiet --output-file requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Tallgrass needs Python 3.11 or later: make PYTHON=python3.11 ..." >&2; exit 1; }
	$(PYTHON) -m venv .venv

# Most modules are never imported, so Python compiles each at its first use. PyBoy's wheel holds
# 99 MB of the C that it was built from.
.venv/.play: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes." >&2
	@$(INSTALL) --no-compile --constraint requirements.lock --editable '.[server,gold,showdown]'
	@find .venv/lib -path '*/site-packages/pyboy/*.c' -delete
	@touch $@

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --no-compile --constraint requirements.lock --editable '.[dev]'
	@touch $@ .venv/.play

# Apart from the install, so that it runs beside mypy. Some packages hold files that do not compile.
.venv/.compiled: .venv/.dev
	$(BIN)/python -m compileall -qq .venv/lib || true
	@touch $@

# Apart from .venv, since the lock leaves out vLLM and its own pins.
$(SIDE)/gpu/bin/pytest: | $(BIN)/python
	$(BIN)/python -m venv $(SIDE)/gpu
	$(SIDE)/gpu/bin/python -m pip install --quiet --disable-pip-version-check \
		--editable '.[gpu,gold,showdown]' hypothesis pytest pytest-timeout

# With ROM=FILE, Gold's first decisions. Without, battles.
$(SIDE)/runs: GAME := $(if $(ROM),gold --rom "$$ROM" --max-decisions 1000,showdown --games 20)
$(SIDE)/runs: | $(VLLM_ENV)/bin/pytest
	rm -rf $@.part
	$(VLLM_ENV)/bin/tallgrass play $(GAME) --scorer reference --out $@.part
	mv $@.part $@

$(SIDE)/gold: GOAL := --rom "$$ROM" --until badges=16
$(SIDE)/gold $(SIDE)/showdown: | .venv/.dev
	rm -rf $@.part
	$(BIN)/tallgrass play $(@F) $(GOAL) --scorer reference --seed 1200 --games 20 --out $@.part
	mv $@.part $@

$(SIDE)/tools: scripts/tools.sh | $(BIN)/python
	scripts/tools.sh $@

# vLLM is only read by mypy, so its Linux wheel serves on any machine.
$(SIDE)/vllm-%: PLATFORM := --platform manylinux_2_28_x86_64
$(SIDE)/vllm-0.31.0 $(SIDE)/numpy-1.26.4: | $(BIN)/python
	rm -rf $@.part
	$(INSTALL) --no-deps --no-compile --only-binary :all: $(PLATFORM) --target $@.part \
		$(subst -,==,$(@F))
	mv $@.part $@
