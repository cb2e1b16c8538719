# docs/developing.md describes each target.
BIN := .venv/bin
INSTALLED := .venv/.installed
PROVIDERS := .venv-providers/.installed
TAG ?= $(shell sed -n 's/^appVersion: //p' charts/dagpod/Chart.yaml)

.PHONY: demo down deploy test lint test-local test-cluster chaos bench images lock
.NOTPARALLEL:

demo: $(INSTALLED)
	@scripts/demo

down:
	@scripts/cluster down

deploy: $(INSTALLED)
	@scripts/deploy

test: lint test-local test-cluster

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-local: $(INSTALLED) $(PROVIDERS)
	$(BIN)/pytest --quiet --numprocesses auto --dist worksteal --ignore tests/cluster --ignore tests/chaos --ignore tests/chart

# Cluster tests mostly wait, so there are more workers than cores. Those that disturb the operator run afterwards, alone.
test-cluster: $(INSTALLED) $(PROVIDERS)
	@if scripts/cluster which >/dev/null; then scripts/deploy; else test -z "$$CI"; fi
	$(BIN)/pytest --quiet --numprocesses 4 --dist worksteal -m "not disruptive" tests/cluster tests/chart
	$(BIN)/pytest --quiet -m disruptive tests/cluster

chaos: deploy
	$(BIN)/pytest --quiet --capture no tests/chaos

bench: deploy
	@. .demo/env && python -m bench $(PARTS)

images:
	$(if $(REGISTRY),,$(error name a registry, as in: make images REGISTRY=registry.example.com/data))
	@scripts/images $(REGISTRY) $(TAG)

lock: | $(INSTALLED)
	scripts/lock $(if $(UPGRADE),--upgrade)

$(PROVIDERS): requirements/providers.txt | $(INSTALLED)
	@scripts/providers-environment
	@touch $@

$(INSTALLED): pyproject.toml requirements/dev.txt $(wildcard requirements/airflow-client-*.txt)
	@scripts/environment
	@touch $@
