"""What the client does with answers that the test cluster does not give. A small server plays the API server."""

import json
import threading
from argparse import Namespace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dagpod.cli.client import Refusal, connect

PROXY = "/api/v1/namespaces/{}/services/dagpod:http/proxy/ns/team/health"
TOKEN = "/api/v1/namespaces/team/serviceaccounts/dagpod-{}/token"
CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/pools.dagpod.dev"
USUAL = PROXY.format("dagpod-system")


class Handler(BaseHTTPRequestHandler):
    """Gives each path its answers in turn. A number is a refusal, and the default is 403."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.rstrip("?")
        self.server.tokens[path] = self.headers["X-Dagpod-Token"]
        answer = (self.server.answers.get(path) or [403]).pop(0)
        refused = isinstance(answer, int)
        self.send_response(answer if refused else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"kind": "Status", "message": "no"} if refused else answer).encode())

    do_POST = do_GET


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.tokens = {}, {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def client(server, tmp_path, monkeypatch):
    monkeypatch.delenv("DAGPOD_OPERATOR_NAMESPACE", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def make(**user):
        config = {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it", "namespace": "team"}}],
            "clusters": [{"name": "it", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "users": [{"name": "it", "user": user}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        return connect(Namespace(kubeconfig=str(tmp_path / "config"), context=None, namespace=None))

    return make


def test_the_kubeconfigs_own_token_is_shown_to_the_operator(server, client):
    server.answers[USUAL] = ["fine"]
    assert client(token="mine").get(t"/health") == "fine"
    assert server.tokens == {USUAL: "mine"}


def test_someone_with_no_token_who_may_not_edit_gets_the_viewers(server, client):
    with pytest.raises(Refusal, match="dagpod-viewer-token"):
        client().get(t"/health")
    server.answers |= {USUAL: ["fine"], TOKEN.format("viewer"): [{"status": {"token": "lent"}}]}
    client().get(t"/health")
    assert server.tokens[USUAL] == "lent"


def test_a_release_in_another_namespace_is_found_by_its_crd_or_asked_for(server, client, monkeypatch):
    server.answers[PROXY.format("platform")] = ["first", "second"]
    with pytest.raises(Refusal, match="DAGPOD_OPERATOR_NAMESPACE"):
        client(token="mine").get(t"/health")
    server.answers[CRD] = [{"metadata": {"annotations": {"meta.helm.sh/release-namespace": "platform"}}}]
    assert client(token="mine").get(t"/health") == "first"
    monkeypatch.setenv("DAGPOD_OPERATOR_NAMESPACE", "platform")
    assert client(token="mine").get(t"/health") == "second"


def test_only_a_waiting_commands_reads_ride_out_a_restart(server, client, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    server.answers[USUAL] = [503, 503, 503, 503, "back"]
    api = client(token="mine")
    with pytest.raises(Refusal, match="not ready"):
        api.get(t"/health")
    api.patient = True
    with pytest.raises(Refusal, match="not ready"):
        api.call("POST", t"/health")
    assert api.get(t"/health") == "back"
