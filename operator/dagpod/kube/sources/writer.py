"""Makes a source's Workflows match what its Pod compiled.

Nothing from that Pod is trusted. A file's Workflows are written only if all of them are valid, so a bad one
leaves the last good objects as they are. Only an object with the source's label is ever changed or deleted.
"""

from collections import defaultdict
from http import HTTPStatus

import sqlalchemy as sa

from dagpod.kube import kinds, policy
from dagpod.kube.api import Api, ApiError
from dagpod.kube.mirror import Mirror, Name, name_of
from dagpod.kube.reconcilers.base import spec_of, verdict
from dagpod.kube.settings import Allow
from dagpod.kube.sources.pod import owned_by
from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.source import DagSourceSpec
from dagpod.model.workflow import WorkflowSpec
from dagpod.store import versions
from dagpod.store.lease import Lease
from dagpod.wire import names
from dagpod.wire.sources import SOURCE_LABEL, Compiled, FileError

_BATCH = 200  # Then the source is looked at afresh, so that a newer commit need not wait for all the rest.
_UNREAD = (
    "it no longer mentions airflow and dag, so it is not imported and its Workflows stay. "
    "To remove them, delete the file or list it in .airflowignore"
)


class Writer:
    """For one look at one source."""

    def __init__(self, api: Api, mirror: Mirror, lease: Lease, source: Json, compiled: Compiled) -> None:
        self._api, self._mirror, self._lease, self._compiled = api, mirror, lease, compiled
        self._namespace, self._metadata = name_of(source).namespace, owned_by(source)
        self._label = self._metadata["labels"][SOURCE_LABEL]
        self.defined = set(map(names.object_name, compiled["defined"]))
        self.errors = list(compiled["errors"])
        self.unsettled = False
        """Some Workflow is still to be written, or to be put in force."""

    def owned(self) -> list[Json]:
        return [body for body in self._mirror.all() if self._owns(body)]

    def doomed(self) -> tuple[list[Json], int]:
        """The Workflows whose file is gone or compiles without them, and how many the source has."""
        unread = set(self._compiled["unread"])
        spared = unread | {error["file"] for error in self._compiled["errors"]}
        left = [body for body in self.owned() if name_of(body).name not in self.defined]
        for file in sorted({_file(body["spec"]) for body in left} & unread):
            self._fail(file, _UNREAD)
        if all(_file(body["spec"]) in spared for body in left):
            return [], 0
        # The mirror may not have them all yet.
        listed = self._api.items(kinds.WORKFLOW, self._namespace, labelSelector=f"{SOURCE_LABEL}={self._label}")
        owned = [body for body in listed if self._owns(body)]
        left = [body for body in owned if name_of(body).name not in self.defined]
        return [body for body in left if _file(body["spec"]) not in spared], len(owned)

    def delete(self, body: Json) -> None:
        self._api.delete(kinds.WORKFLOW, body)
        self._mirror.saw(body, deleted=True)

    def write(self, source: DagSourceSpec, table: Json, allow: Allow) -> None:
        """Files whose DAGs changed go before those that only move to the new bundle."""
        by_file: dict[str, list[Json]] = defaultdict(list)
        for spec in self._compiled["specs"]:
            by_file[_file(spec)].append(_adapted(spec, source, table))
        changes = {file: due for file, specs in by_file.items() if (due := [s for s in specs if self._is_due(s)])}
        written = 0
        for file in sorted(changes, key=lambda file: all(map(self._only_moves, changes[file]))):
            if written >= _BATCH:
                break
            try:
                for spec in changes[file]:
                    self._check(spec, allow)
                for spec in changes[file]:
                    self._put(spec)
                    written, self.unsettled = written + 1, True
            except Refused as error:
                self._fail(file, f"DAG {spec.get('dagId')!r}: {error}")

    def _is_due(self, spec: Json) -> bool:
        live = self._live(spec)
        if live is None:
            return True
        if not self._owns(live):
            other = live["metadata"].get("labels", {}).get(SOURCE_LABEL)
            whose = f"belongs to the DagSource {other}" if other else "was not made by a DagSource"
            self._fail(_file(spec), f"the Workflow {name_of(live).name} {whose}, and is left as it is")
        elif live["spec"] != _keeping(live, spec) or self._owners(live) != live["metadata"].get("ownerReferences"):
            return True
        elif not (ready := verdict(live)):
            self.unsettled = True
        elif ready["status"] != "True":
            self._fail(_file(spec), f"DAG {spec['dagId']!r}: {ready.get('message')}")
        return False

    def _only_moves(self, spec: Json) -> bool:
        live = self._live(spec)
        return live is not None and live["spec"] | {"code": None} == _keeping(live, spec) | {"code": None}

    def _check(self, fields: Json, allow: Allow) -> None:
        spec = spec_of(WorkflowSpec, {"spec": fields})
        if not (spec.dag_id and spec.code):
            raise Refused("it has no dagId or no code")
        try:
            with self._lease.begin() as connection:
                dag = versions.resolve(connection, self._namespace, spec.dag_id, spec)
        except (ValueError, OverflowError, RecursionError, sa.exc.DataError) as error:
            raise Refused(str(error).partition("\n")[0]) from None
        if dag.spec.dag_id != spec.dag_id:
            raise Refused("its graph has another dagId")
        if why := policy.dag_refusal(allow, dag):
            raise Refused(why)

    def _put(self, spec: Json) -> None:
        name = _name(spec)
        try:
            if live := self._live(spec):
                written = self._api.patch(
                    kinds.WORKFLOW,
                    live,
                    {"op": "test", "path": "/metadata/generation", "value": live["metadata"]["generation"]},
                    {"op": "test", "path": "/metadata/labels", "value": live["metadata"]["labels"]},
                    {"op": "add", "path": "/metadata/ownerReferences", "value": self._owners(live)},
                    {"op": "add", "path": "/spec", "value": _keeping(live, spec)},
                )
                self._mirror.saw(written)
                return
            body = {"apiVersion": names.API_VERSION, "kind": kinds.WORKFLOW.name, "spec": spec}
            if made := self._api.create(
                kinds.WORKFLOW, self._namespace, body | {"metadata": self._metadata | {"name": name}}
            ):
                self._mirror.saw(made)
            else:
                self._mirror.confirm(Name(self._namespace, name))
        except ApiError as error:
            if error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY):
                raise
            self._mirror.confirm(Name(self._namespace, name))
            if self._live(spec) is live:  # Else someone changed it meanwhile, which leads to another look.
                raise Refused(str(error)) from None

    def _live(self, spec: Json) -> Json | None:
        return self._mirror.get(Name(self._namespace, _name(spec)))

    def _owns(self, body: Json) -> bool:
        label = body["metadata"].get("labels", {}).get(SOURCE_LABEL)
        return bool(name_of(body).namespace == self._namespace and label == self._label)

    def _owners(self, live: Json) -> list[Json]:
        others = [owner for owner in live["metadata"].get("ownerReferences", []) if owner["kind"] != "DagSource"]
        return [*others, *self._metadata["ownerReferences"]]

    def _fail(self, file: str, message: str) -> None:
        self.errors.append(FileError(file=file, line=None, message=message))


def _adapted(spec: Json, source: DagSourceSpec, table: Json) -> Json:
    """With the source's own settings. Its image takes the place of the folder's, so a DAG's still wins."""
    if source.image:
        only_folders = table and "folderPod" not in spec and spec.get("pod") == table
        spec = spec | {"pod" if only_folders else "folderPod": table | {"image": source.image}}
    return spec | {"startPaused": True} if source.start_paused else spec


def _keeping(live: Json, spec: Json) -> Json:
    """No DAG file can say `suspend`, so one that was set by hand stays."""
    return spec | {"suspend": True} if live["spec"].get("suspend") else spec


def _name(spec: Json) -> str:
    return names.object_name(str(spec.get("dagId")))


def _file(spec: Json) -> str:
    code = spec.get("code")
    return str(code.get("file", "")) if isinstance(code, dict) else ""
