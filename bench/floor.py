"""The limit for any system with a Pod per task: the workloads' graphs as bare Pods, with no orchestrator.

`exit` starts the next Pod when the kubelet reports that the last one has ended.
`call` starts it when the last one's process says so, over TCP.
"""

import secrets
import socketserver
import threading
import time
from queue import Queue

from kubernetes import watch

from dagpod.kube.kinds import POD
from tests.cluster.harness.waiting import wait_for

STAGES = {"chain": [1] * 20, "fan": [1, 98, 1]}
AT_ONCE = 16
NAMESPACE = "default"


def measure(cluster):
    for workload, stages in STAGES.items():
        for signal in ("exit", "call"):
            yield f"floor-{signal}", workload, _run(cluster, signal, stages)


def _run(cluster, signal, stages):
    label = secrets.token_hex(4)
    finished = {"exit": Queue(), "call": Queue()}
    exits = threading.Thread(target=_watch_exits, args=(cluster, label, sum(stages), finished["exit"]), daemon=True)
    exits.start()
    with socketserver.ThreadingTCPServer((cluster.host_ip, 0), lambda *_: finished["call"].put(None)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        pod = _pod(label, *server.server_address)
        start = time.monotonic()
        for width in stages:
            for index in range(width):
                if index >= AT_ONCE:
                    finished[signal].get(timeout=300)
                cluster.api.create(POD, NAMESPACE, pod)
            for _ in range(min(width, AT_ONCE)):
                finished[signal].get(timeout=300)
        seconds = time.monotonic() - start
        server.shutdown()
    exits.join(300)
    remove_pods(cluster, NAMESPACE, f"floor={label}")
    return seconds


def remove_pods(cluster, namespace, selector):
    """Returns when they are gone and the node is quiet, so that one measurement does not pay for the one before."""
    cluster.api.send("DELETE", POD.path(namespace), query={"labelSelector": selector})
    wait_for("the Pods to go", lambda: not any(cluster.api.items(POD, namespace, labelSelector=selector)))
    time.sleep(8)


def _pod(label, host, port):
    command = ["bash", "-c", f"echo >/dev/tcp/{host}/{port}"]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"generateName": "floor-", "labels": {"floor": label}},
        "spec": {
            "restartPolicy": "Never",
            "containers": [{"name": "task", "image": "localhost/dagpod-bash:dev", "command": command}],
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
        },
    }


def _watch_exits(cluster, label, count, exits):
    seen = set()
    for event in watch.Watch().stream(cluster.core().list_namespaced_pod, NAMESPACE, label_selector=f"floor={label}"):
        pod = event["raw_object"]
        if pod["status"].get("phase") == "Succeeded" and pod["metadata"]["name"] not in seen:
            seen.add(pod["metadata"]["name"])
            exits.put(None)
            if len(seen) == count:
                return
