"""Things that go wrong, done for real to the local cluster's own Pods. Signals need the bare node."""

import os
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from dagpod.kube.kinds import POD
from tests.cluster.harness.cluster import POSTGRES, SYSTEM, holds
from tests.cluster.harness.tools import command
from tests.cluster.harness.waiting import wait_for


def signal_pod(pod, number):
    """Signals every process of a Pod's main container, from outside, where even its first process is not spared."""
    container = pod["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
    signalled = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if container in (process / "cgroup").read_text():
                os.kill(int(process.name), number)
                signalled.append(process.name)
    assert signalled, f"{pod['metadata']['name']} has no process on this machine"


@contextmanager
def frozen(pod):
    signal_pod(pod, signal.SIGSTOP)
    try:
        yield
    finally:
        signal_pod(pod, signal.SIGCONT)


def scale(workload, replicas):
    command("kubectl", "scale", "--namespace", SYSTEM, workload, f"--replicas={replicas}")


def wait_for_rollout():
    command("kubectl", "rollout", "status", "--namespace", SYSTEM, "deployment/dagpod")


class Faults:
    def __init__(self, cluster):
        self.cluster = cluster

    def upgrade(self, *values):
        settings = [word for value in values for word in ("--set", value)]
        options = ["--namespace", SYSTEM, "--reuse-values", "--disable-openapi-validation"]
        options.append("--force-conflicts")  # A test that has scaled the operator owns its number of replicas.
        command("helm", "upgrade", "dagpod", "charts/dagpod", *options, *settings)
        wait_for_rollout()
        self.cluster.wait_for_operator()

    @contextmanager
    def operator_down(self):
        replicas = len(self.cluster.wait_for_operator())
        scale("deployment/dagpod", 0)
        try:
            wait_for("the operator to stop", lambda: not self.cluster.operator_pods())
            yield
        finally:
            scale("deployment/dagpod", replicas)
        wait_for_rollout()

    @contextmanager
    def postgres_down(self):
        pod = self.postgres()
        try:
            signal_pod(pod, signal.SIGSTOP)  # Or it would end tidily once it is scaled down.
            scale("statefulset/dagpod-postgres", 0)
            signal_pod(pod, signal.SIGKILL)
            yield
        finally:
            scale("statefulset/dagpod-postgres", 1)

    @contextmanager
    def api_connections_silent(self):
        """The node drops all that the API server sends on the leader's open connections. New ones work."""

        def on_node(*words):
            return command("ip", "netns", "exec", "test-cluster", *words).stdout

        peers = on_node("ss", "-Htn", "sport", "6443", "dst", self.leader()["status"]["podIP"]).splitlines()
        assert peers
        rules = []
        for line in peers:
            address, _, port = line.split()[4].removeprefix("[::ffff:").replace("]", "").rpartition(":")
            rules.append(["OUTPUT", "-p", "tcp", "-d", address, "--dport", port, "-j", "DROP"])
            on_node("iptables", "--insert", *rules[-1])
        try:
            yield
        finally:
            for rule in rules:
                on_node("iptables", "--delete", *rule)

    def postgres(self):
        def ready():
            return (pod := self.cluster.api.get(POD, SYSTEM, POSTGRES)) and holds(pod, "Ready") and pod

        return wait_for("Postgres", ready)

    def lease(self):
        return self.cluster.sql("SELECT * FROM lease WHERE expires_at > now()")

    def leader(self):
        def find():
            holders = [row.holder.rpartition("-")[0] for row in self.lease()]
            pods = [pod for pod in self.cluster.operator_pods() if pod["status"]["phase"] == "Running"]
            return next((pod for pod in pods if pod["metadata"]["name"] in holders), None)

        return wait_for("a leader", find)

    def kill_leader(self):
        pod = self.leader()
        signal_pod(pod, signal.SIGKILL)
        self.cluster.kill(pod)  # A new Pod starts at once, where a restarted container would back off.

    def kill_both_replicas(self):
        for pod in self.cluster.wait_for_operator():
            signal_pod(pod, signal.SIGKILL)
            self.cluster.kill(pod)

    def freeze_leader(self):
        with frozen(self.leader()):
            time.sleep(16)

    def crash_postgres(self):
        pod = self.postgres()
        signal_pod(pod, signal.SIGKILL)
        self.cluster.api.delete(POD, pod)
        wait_for("a new Postgres", lambda: self.postgres()["metadata"]["uid"] != pod["metadata"]["uid"])

    def restart_api_server(self):
        command("scripts/bare-node", "restart-api")

    def delete(self, pod):
        self.cluster.api.delete(POD, pod)

    def evict(self, pod):
        where = pod["metadata"]["namespace"], pod["metadata"]["name"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": where[1]}}
        self.cluster.api.call("POST", f"{POD.path(*where)}/eviction", eviction)

    def start_second_runner(self, pod):
        """As when a node restarts a container: another process with the same Pod's token."""
        self.cluster.execute(pod, "sh", "-c", "python -m dagpod.runner >/dev/null 2>&1 &")
