"""The installed release: its API server, its operator and its database."""

import socket
import threading
from base64 import b64decode
from contextlib import closing, suppress

import psycopg2
from kubernetes import client, config, stream
from psycopg2.extras import NamedTupleCursor

from dagpod.kube.api import Api
from dagpod.kube.kinds import POD, SECRET
from tests.cluster.harness.tools import environment
from tests.cluster.harness.waiting import wait_for

SYSTEM = "dagpod-system"
POSTGRES = "dagpod-postgres-0"


class Cluster:
    def __init__(self):
        self.host_ip = environment()["CLUSTER_HOST_IP"]
        self.configuration = client.Configuration()
        config.load_kube_config(environment()["KUBECONFIG"], client_configuration=self.configuration)
        self.api = Api(self.configuration)

    def core(self):
        """A client of the caller's own, since `kubernetes.stream` rewires the one that it is given."""
        return client.CoreV1Api(client.ApiClient(self.configuration))

    def log(self, pod, **options):
        path = POD.path(pod["metadata"]["namespace"], pod["metadata"]["name"])
        return self.api.send("GET", f"{path}/log", query=options).decode()

    def execute(self, pod, *words):
        """The output of a command in a running Pod."""
        where = pod["metadata"]["name"], pod["metadata"]["namespace"]
        return stream.stream(self.core().connect_get_namespaced_pod_exec, *where, command=list(words), stdout=True)

    def kill(self, pod):
        """Deletes a Pod with no time to tidy up."""
        path = POD.path(pod["metadata"]["namespace"], pod["metadata"]["name"])
        self.api.call("DELETE", path, {"gracePeriodSeconds": 0})

    def operator_pods(self):
        return list(self.api.items(POD, SYSTEM, labelSelector="app.kubernetes.io/component=operator"))

    def wait_for_operator(self):
        """Returns its Pods once all are ready and none is on its way out."""

        def settled():
            pods = self.operator_pods()
            return all(holds(pod, "Ready") and "deletionTimestamp" not in pod["metadata"] for pod in pods) and pods

        return wait_for("the operator to be ready", settled)

    def password(self):
        return b64decode(self.api.get(SECRET, SYSTEM, "dagpod-postgres")["data"]["password"]).decode()

    def sql(self, statement, *parameters):
        """Rows as named tuples. Each call makes a new connection, so wait on objects and query afterwards."""
        with closing(self.connect(self.password())) as connection, connection, connection.cursor() as cursor:
            cursor.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def connect(self, password):
        """To Postgres through a port-forward, which works wherever the cluster runs."""
        forward = stream.portforward(self.core().connect_get_namespaced_pod_portforward, POSTGRES, SYSTEM, ports="5432")
        listener = socket.create_server(("127.0.0.1", 0))
        host, port = listener.getsockname()
        threading.Thread(target=_relay, args=(listener, forward.socket(5432)), daemon=True).start()
        plain = {"sslmode": "disable", "gssencmode": "disable", "cursor_factory": NamedTupleCursor}
        return psycopg2.connect(host=host, port=port, user="dagpod", password=password, connect_timeout=60, **plain)


def condition(body, type):
    """One of an object's conditions, or an empty dict."""
    return next((each for each in body.get("status", {}).get("conditions", []) if each["type"] == type), {})


def holds(body, type):
    return condition(body, type).get("status") == "True"


def _relay(listener, remote):
    with listener, listener.accept()[0] as local, closing(remote):
        threading.Thread(target=_copy, args=(remote, local), daemon=True).start()
        _copy(local, remote)


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)
