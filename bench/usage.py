"""What the running operator has used so far."""

import os
import re

# Writes that only the operator makes while a run goes on. The kubelet's are to subresources and Events.
WRITES = re.compile(
    r'^apiserver_request_total\{.*(?:group="dagpod.dev".*|resource="(?:pods|tokenreviews)".*subresource="",)'
    r'verb="(?:POST|PUT|PATCH|DELETE)".*\} (\S+)$',
    re.MULTILINE,
)


def cpu_seconds(cluster):
    ticks = (int(field) for stat in _read(cluster, "stat") for field in stat.rpartition(")")[2].split()[11:13])
    return sum(ticks) / os.sysconf("SC_CLK_TCK")


def memory_mib(cluster):
    return sum(map(int, re.findall(r"^Pss: +(\d+) kB", "".join(_read(cluster, "smaps_rollup")), re.MULTILINE))) / 1024


def writes(cluster):
    return sum(map(float, WRITES.findall(cluster.api.send("GET", "/metrics").decode())))


def _read(cluster, file):
    return [cluster.execute(pod, "cat", f"/proc/1/{file}") for pod in cluster.operator_pods()]
