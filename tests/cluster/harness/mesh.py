"""An admission webhook on the host that adds a plain container to one Workflow's Pods, as a service mesh does."""

import json
import ssl
import threading
from base64 import b64encode
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dagpod.kube.kinds import POD
from dagpod.wire.names import WORKFLOW_LABEL
from tests.cluster.harness.waiting import wait_for
from tests.support.certificates import issue

WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
RESTRICTED = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
}


@contextmanager
def injecting(team, container, folder):
    """Yields the names of the Pods that were given the container."""
    container = container | {"securityContext": RESTRICTED}
    with _serving(team.cluster.host_ip, container, folder) as server:
        webhook = {
            "name": "mesh.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "NoneOnDryRun",
            "clientConfig": {
                "url": "https://{}:{}".format(*server.server_address),
                "caBundle": b64encode((folder / "ca.crt").read_bytes()).decode(),
            },
            "objectSelector": {"matchLabels": {WORKFLOW_LABEL: team.name}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        }
        team.api.call("POST", WEBHOOKS, {"metadata": {"name": team.name}, "webhooks": [webhook]})
        probe = {
            "metadata": {"name": team.name, "labels": {WORKFLOW_LABEL: team.name}},
            "spec": {"containers": [container | {"name": "probe"}]},
        }

        def in_force():
            return team.api.call("POST", POD.path(team.namespace), probe, query={"dryRun": "All"})["spec"][
                "containers"
            ][1:]

        try:
            wait_for("the webhook to be in force", in_force)
            yield server.injected
        finally:
            team.api.call("DELETE", f"{WEBHOOKS}/{team.name}")


@contextmanager
def _serving(host, container, folder):
    issue(folder, host, "IP")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    with ThreadingHTTPServer((host, 0), _Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.container, server.injected = container, set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        """`injected` is the record."""

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        if not request["dryRun"]:
            self.server.injected.add(request["name"])
        patch = json.dumps([{"op": "add", "path": "/spec/containers/0", "value": self.server.container}])
        review["response"] = {
            "uid": request["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": b64encode(patch.encode()).decode(),
        }
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())
