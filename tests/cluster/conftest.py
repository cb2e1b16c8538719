"""Fixtures for tests on the cluster that `make deploy` sets up. They share one release and run side by side.

A test that disturbs the operator, the database or the API server is marked `disruptive`, and runs alone.
"""

from contextlib import closing, suppress

import pytest

from dagpod.kube.api import ApiError
from tests.cluster.harness.cluster import Cluster
from tests.cluster.harness.team import Team
from tests.cluster.harness.tools import require_deployment
from tests.cluster.harness.witness import Witness


@pytest.fixture(scope="session")
def cluster():
    require_deployment()
    cluster = Cluster()
    cluster.wait_for_operator()
    return cluster


@pytest.fixture
def team(cluster, request, tmp_path_factory):
    yield from _team("team-a", cluster, request, tmp_path_factory)


@pytest.fixture
def other_team(cluster, request, tmp_path_factory):
    yield from _team("team-b", cluster, request, tmp_path_factory)


@pytest.fixture
def witness(cluster):
    with closing(Witness(cluster.host_ip)) as witness:
        yield witness


def _team(namespace, cluster, request, folders):
    team = Team(cluster, namespace, folders.mktemp("dags"), request.node.name.removeprefix("test_"))
    yield team
    team.clean_up()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Adds the test's objects, its Pods' logs and the operator's log to the report of a failure."""
    report = yield
    if call.when == "call" and report.failed:
        with suppress(ApiError):
            for value in item.funcargs.values():
                if isinstance(value, Team):
                    report.sections.append((value.namespace, "\n".join(value.describe())))
            cluster = item.funcargs["cluster"]
            for pod in cluster.operator_pods():
                report.sections.append((pod["metadata"]["name"], cluster.log(pod, tailLines="60", limitBytes="20000")))
    return report
