"""Slow faults, for `make chaos`: one test at a time, on a release with two replicas."""

import pytest

from tests.chaos.faults import Faults
from tests.cluster.conftest import cluster, pytest_runtest_makereport, team, witness

__all__ = ["cluster", "pytest_runtest_makereport", "team", "witness"]


@pytest.fixture(scope="session")
def faults(cluster):
    faults = Faults(cluster)
    faults.upgrade("operator.replicas=2", "keep.pods=10")  # Each finished Pod slows the one node's kubelet.
    yield faults
    faults.upgrade("operator.replicas=1", "keep.pods=200")
