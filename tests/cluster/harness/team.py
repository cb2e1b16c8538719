"""What one test does in one watched namespace. Its names are unique, so tests run side by side and again."""

import json
import secrets
import textwrap
from contextlib import suppress

import yaml

from dagpod.kube.api import ApiError
from dagpod.kube.kinds import DAG_BUNDLE, DAG_RUN, POD, WORKFLOW, Kind
from dagpod.wire import names
from tests.cluster.harness.cluster import condition, holds
from tests.cluster.harness.run import Run
from tests.cluster.harness.tools import command
from tests.cluster.harness.waiting import wait_for

PRELUDE = """\
from datetime import UTC, datetime, timedelta
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task
"""


class Team:
    def __init__(self, cluster, namespace, folder, hint):
        self.cluster, self.api, self.namespace, self.folder = cluster, cluster.api, namespace, folder
        self.name = names.derived_name(hint[:30], secrets.token_hex())
        self.applied = []

    def apply(self, manifest):
        """Creates an object from a dict or YAML text, or replaces its spec. The default name is `self.name`."""
        body = yaml.safe_load(manifest) if isinstance(manifest, str) else manifest
        metadata = {"name": self.name} | body.get("metadata", {}) | {"namespace": self.namespace}
        body = {"apiVersion": names.API_VERSION} | body | {"metadata": metadata}
        kind = Kind(body["kind"], body["apiVersion"])
        stored = self.api.create(kind, self.namespace, body)
        if kind != DAG_BUNDLE:  # Bundles are named by content, so other tests may share them.
            self.applied.append((kind, metadata["name"]))
            replace = {"op": "replace", "path": "/spec", "value": body.get("spec")}
            stored = stored or self.api.patch(kind, self.get(kind, metadata["name"]), replace)
        return stored

    def workflow(self, spec):
        """Applies a Workflow's spec, given as YAML text, and waits until it is ready."""
        self.apply({"kind": "Workflow", "spec": yaml.safe_load(textwrap.dedent(spec))})
        return self.wait_until_ready()

    def dags(self, source, **constants):
        """Compiles and applies a DAG file that starts with PRELUDE, the constants, and `NAME` for its DAG's id."""
        lines = "".join(f"{key} = {value!r}\n" for key, value in {"NAME": self.name, **constants}.items())
        (self.folder / "dag.py").write_text(PRELUDE + lines + textwrap.dedent(source))
        return self.apply_folder(self.folder)

    def apply_folder(self, folder):
        """Compiles and applies a DAG folder, and returns its Workflows once they are ready."""
        manifests = json.loads(command("dagpod", "compile", folder, "-o", "json").stdout)["items"]
        for manifest in manifests:
            self.apply(manifest)
        return [self.wait_until_ready(each["metadata"]["name"]) for each in manifests if each["kind"] == "Workflow"]

    def get(self, kind, name=None):
        return self.api.get(kind, self.namespace, name or self.name)

    def wait(self, kind, name, what, check):
        """Returns the object once `check` holds for it."""
        return wait_for(f"{kind.name} {name} {what}", lambda: (body := self.get(kind, name)) and check(body) and body)

    def wait_until_ready(self, name=None):
        def ready(body):
            observed = condition(body, "Ready").get("observedGeneration")
            return holds(body, "Ready") and observed == body["metadata"]["generation"]

        return self.wait(WORKFLOW, name or self.name, "to be ready", ready)

    def trigger(self, workflow=None, **spec):
        workflow = workflow or self.name
        metadata = {"name": names.derived_name(workflow[:40], secrets.token_hex())}
        self.apply({"kind": "DagRun", "metadata": metadata, "spec": {"workflow": workflow, **spec}})
        return Run(self, metadata["name"])

    def runs(self, workflow=None):
        """A Workflow's DagRun objects, oldest first."""
        return [Run(self, body["metadata"]["name"]) for body in self._runs_of({workflow or self.name})]

    def pods(self, **labels):
        """Oldest first. Keywords are dagpod's labels, as in `pods(run=..., task=...)`."""
        selector = ",".join(f"{names.GROUP}/{key}={names.label_value(value)}" for key, value in labels.items())
        return _oldest_first(self.api.items(POD, self.namespace, labelSelector=selector))

    def describe(self):
        """Everything that helps to explain a failure."""
        objects = [body for kind, name in self.applied if kind != DAG_RUN and (body := self.get(kind, name))]
        runs = self._runs_of(self._workflows())
        for body in objects + runs:
            yield f"--- {body['kind']} {body['metadata']['name']}\n{yaml.safe_dump(body.get('status'))}"
        for pod in [pod for run in runs for pod in self.pods(run=run["metadata"]["name"])][:20]:
            states = [status["state"] for status in pod["status"].get("containerStatuses", [])]
            yield f"--- Pod {pod['metadata']['name']}: {pod['status']['phase']} {states or pod['status']}"
            with suppress(ApiError):
                yield self.cluster.log(pod, container="task", tailLines="30")

    def clean_up(self):
        """Deletes what the test applied, and its Workflows' runs. Their rows stay in the database."""
        workflows = self._workflows()
        for kind, name in self.applied:
            if body := self.get(kind, name):
                self.api.delete(kind, body)
        for body in self._runs_of(workflows):
            self.api.delete(DAG_RUN, body)

    def _workflows(self):
        return {name for kind, name in self.applied if kind == WORKFLOW}

    def _runs_of(self, workflows):
        wanted = set(map(names.object_name, workflows))
        runs = self.api.items(DAG_RUN, self.namespace)
        return _oldest_first(run for run in runs if names.object_name(run["spec"]["workflow"]) in wanted)


def _oldest_first(objects):
    return sorted(objects, key=lambda body: body["metadata"]["creationTimestamp"])
