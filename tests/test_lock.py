"""The images install only from requirements/, so it must follow pyproject.toml. If this fails, run `make lock`."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
TASK = PYPROJECT["project"]["dependencies"]
OPERATOR = TASK + PYPROJECT["project"]["optional-dependencies"]["operator"]
WANTED = {"task": TASK, "operator": OPERATOR, "dev": OPERATOR + PYPROJECT["dependency-groups"]["dev"]}


def pins(name):
    lines = (ROOT / f"requirements/{name}.txt").read_text().splitlines()
    pinned = (Requirement(line) for line in lines if not line.startswith("#"))
    return {pin.name: str(pin.specifier).removeprefix("==") for pin in pinned}


@pytest.mark.parametrize("name", WANTED)
def test_each_dependency_is_pinned_to_the_version_that_the_tests_use(name):
    pinned = pins(name)
    for requirement in map(Requirement, WANTED[name]):
        assert pinned[canonicalize_name(requirement.name)] in requirement.specifier
    assert pinned.items() <= pins("dev").items()
