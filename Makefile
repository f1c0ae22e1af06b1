PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
READY := .venv/.ready
PEERS := build/peers
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: setup demo test lint format docs bench results pictures

setup: $(READY)

$(INSTALLED): pyproject.toml constraints.txt
	@echo "Installing ballgym into .venv. PyTorch is large, so this can take a few minutes."
	@$(PYTHON) -m venv .venv
	@$(INSTALL) .
	@touch $@

$(READY): $(INSTALLED)
	@echo "Installing the tools for tests, lint and docs."
	@$(INSTALL) ".[dev]"
	@touch $@

demo: $(INSTALLED)
	$(BIN)/ballgym train --out runs/demo --overwrite
	$(BIN)/ballgym compare runs/demo --out runs/demo/report

test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(READY)
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs build/docs

$(PEERS)/.installed:
	@echo "Installing gymnax and EnvPool into $(PEERS), since gymnax needs an older Gymnasium."
	@$(PYTHON) -m venv $(PEERS)
	@$(PEERS)/bin/pip install --quiet --disable-pip-version-check gymnax envpool
	@touch $@

bench: $(READY) $(PEERS)/.installed
	$(BIN)/python -m benchmarks.peers $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.speed $(BENCH)
	$(BIN)/python -m benchmarks.scale $(BENCH)

results: $(READY)
	$(BIN)/python -m benchmarks.learning
	$(BIN)/python -m benchmarks.scenes
	$(BIN)/python -m benchmarks.samples
	$(BIN)/python examples/recurrent_ppo.py
	$(BIN)/ballgym sweep suite --out runs/benchmarks/learning
	$(BIN)/python -m benchmarks.suite_intervals
	$(BIN)/python -m benchmarks.likelihood
	$(BIN)/python -m benchmarks.question
	$(BIN)/python -m benchmarks.likelihood_recovery
	$(BIN)/python -m benchmarks.red_green
	$(BIN)/python -m benchmarks.drop
	$(BIN)/python -m benchmarks.recovery
	$(BIN)/python -m benchmarks.conditions
	$(BIN)/python -m benchmarks.design
	$(BIN)/python -m benchmarks.study

pictures: $(READY)
	$(BIN)/ballgym watch sprt:3 --seed 26 --episodes 2 --overwrite --out docs/images/hole.gif
	$(BIN)/ballgym watch precision:35,7 --seed 9 --episodes 1 --scale 0.8 --overwrite --out docs/images/catch.gif
	$(BIN)/ballgym watch sprt:3 --task red-green --seed 4 --episodes 2 --overwrite --out docs/images/red-green.gif
	$(BIN)/ballgym watch sprt:2 --task drop --seed 3 --episodes 1 --scale 0.8 --overwrite --out docs/images/drop.gif
	$(BIN)/ballgym watch msprt:active --scenes 8 --cost 0.004 --max-simulations 100 --seed 14 --episodes 1 --overwrite --out docs/images/scenes.gif
	$(BIN)/ballgym train --observation evidence --seed 0 --overwrite --out runs/pictures
	$(BIN)/python -c "import ballgym; ballgym.compare({'PPO': 'runs/pictures'}).plots()['boundaries'].savefig('docs/images/boundaries.png', dpi=150)"
