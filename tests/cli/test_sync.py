from contextlib import nullcontext

import pytest

from dagpod.cli.main import main
from dagpod.kube.kinds import DAG_SOURCE
from dagpod.wire.sources import PRUNE_ANNOTATION, SYNC_ANNOTATION
from tests.kube.support import NAMESPACE, Server


@pytest.fixture
def server(monkeypatch):
    server = Server()
    monkeypatch.setattr("dagpod.cli.cluster.connected", lambda _: nullcontext((server, NAMESPACE)))
    ready = {"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True", "reason": "Ready"}]}
    for name, status in (("calm", ready), ("held", {"pruneToken": "token"})):
        server.create(DAG_SOURCE, NAMESPACE, {"metadata": {"name": name}, "spec": {}, "status": status})
    return server


def test_each_source_is_asked_and_only_a_named_one_is_pruned(server):
    def notes():
        return [each["metadata"]["annotations"] for each in server.items(DAG_SOURCE, NAMESPACE)]

    assert main(["sync"]) == 0
    calm, held = notes()
    assert calm.keys() == held.keys() == {SYNC_ANNOTATION}
    assert main(["sync", "held", "--prune"]) == 0
    assert (notes()[0], notes()[1][PRUNE_ANNOTATION]) == (calm, "token")
    assert notes()[1][SYNC_ANNOTATION] != held[SYNC_ANNOTATION]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--prune", "needs the name"),
        ("calm --prune", "holds no prune"),
        ("clam", "Did you mean 'calm'?"),
        ("calm --wait --timeout 1", "no operator has answered"),
    ],
)
def test_what_cannot_be_done_is_said(server, capsys, words, message):
    assert main(["sync", *words.split()]) == 1
    assert message in capsys.readouterr().err
