"""The CustomResourceDefinitions, made from the model. `python -m dagpod.kube.crds [FOLDER]` writes them."""

import sys
from pathlib import Path

import yaml

from dagpod.kube import kinds
from dagpod.kube.schema import structural
from dagpod.model import resources
from dagpod.model.base import Json, Model
from dagpod.model.source import URL, DagSourceSpec, DagSourceStatus
from dagpod.model.workflow import WorkflowSpec
from dagpod.wire.names import GROUP, VERSION


def _rule(rule: str, message: str) -> Json:
    return {"rule": rule, "message": message}


def _fixed_once(started: str, what: str, *fields: str) -> list[Json]:
    """Rules that let a spec be corrected until its status has the field `started`, and not after."""
    free = f"!has(oldSelf.status) || !has(oldSelf.status.{started})"
    return [
        _rule(
            f"{free} || (has(self.spec.{field}) ? has(oldSelf.spec.{field}) && "
            f"self.spec.{field} == oldSelf.spec.{field} : !has(oldSelf.spec.{field}))",
            f"{field} cannot change once the {what} has begun; make a new {what}",
        )
        for field in fields
    ]


_RULES = {
    "Task": [_rule("!(has(self.bash) && has(self.container))", "a task cannot have both bash and container")],
    "Schedule": [
        _rule(
            "[has(self.cron), has(self.every), has(self.events), has(self.once) && self.once, "
            "has(self.continuous) && self.continuous].filter(given, given).size() <= 1",
            "give only one of cron, every, once, continuous and events",
        )
    ],
    "DagBundleSpec": [_rule("self == oldSelf", "a DagBundle cannot change, because its name is its digest")],
    "DagSourceSpec": [
        _rule(
            f"self.url.matches(r'{URL}')",
            "url must be https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or git://HOST/PATH. "
            "A password, a token or an https user name goes in the Secret that secretRef names",
        )
    ],
    "BackfillSpec": [_rule("self.from <= self.to", "from must not be after to")],
}


def _column(name: str, path: str, type: str = "string", *, wide: bool = False) -> Json:
    return {"name": name, "type": type, "jsonPath": path} | ({"priority": 1} if wide else {})


def _condition(type: str, field: str) -> str:
    return f'.status.conditions[?(@.type=="{type}")].{field}'


def _verdict(type: str) -> list[Json]:
    return [_column(type, _condition(type, "status")), _column("Reason", _condition(type, "reason"))]


def _definition(
    kind: kinds.Kind,
    spec: type[Model],
    status: type[Model],
    condition: str,
    columns: list[Json],
    *,
    short_name: str,
    rules: list[Json] | None = None,
) -> Json:
    spec_schema = structural(spec, _RULES)
    schema = {
        "type": "object",
        "description": spec_schema["description"],
        "required": ["spec"],
        "properties": {"spec": spec_schema, "status": structural(status, _RULES)},
    } | ({"x-kubernetes-validations": rules} if rules else {})
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            *_verdict(condition),
            *columns,
            _column("Age", ".metadata.creationTimestamp", "date"),
            _column("Message", _condition(condition, "message"), wide=True),
        ],
        "schema": {"openAPIV3Schema": schema},
    }
    names = {"kind": kind.name, "plural": kind.plural, "shortNames": [short_name], "categories": ["dagpod"]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{GROUP}"},
        "spec": {"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]},
    }


def definitions() -> list[Json]:
    workflow_columns = [
        _column("Dag", ".status.dagId"),
        _column("Schedule", ".status.schedule"),
        _column("Scheduling", _condition("Scheduling", "reason")),
        _column("Last", ".status.lastRunState"),
        _column("Next", ".status.nextRunTime"),
    ]
    run_columns = [
        _column("Dag", ".status.dagId"),
        _column("Tasks", ".status.progress"),
        _column("Logical date", ".status.logicalDate"),
        _column("Run id", ".status.runId", wide=True),
    ]
    pool_columns = [
        _column("Slots", ".spec.slots", "integer"),
        _column("Used", ".status.used", "integer"),
        _column("Waiting", ".status.waiting", "integer"),
    ]
    backfill_columns = [
        _column("Workflow", ".spec.workflow"),
        _column("Runs", ".status.total", "integer"),
        _column("Passed", ".status.succeeded", "integer"),
        _column("Failed", ".status.failed", "integer"),
    ]
    source_columns = [
        _column("Workflows", ".status.workflows", "integer"),
        _column("Errors", ".status.errorCount", "integer"),
        _column("Commit", ".status.commit"),
        _column("Url", ".spec.url", wide=True),
    ]
    return [
        _definition(kinds.DAG_SOURCE, DagSourceSpec, DagSourceStatus, "Ready", source_columns, short_name="dagsrc"),
        _definition(
            kinds.WORKFLOW, WorkflowSpec, resources.WorkflowStatus, "Ready", workflow_columns, short_name="dag"
        ),
        _definition(
            kinds.DAG_BUNDLE,
            resources.DagBundleSpec,
            resources.DagBundleStatus,
            "Ready",
            [_column("Bytes", ".status.bytes", "integer")],
            short_name="dagb",
        ),
        _definition(
            kinds.DAG_RUN,
            resources.DagRunSpec,
            resources.DagRunStatus,
            "Succeeded",
            run_columns,
            short_name="dagr",
            rules=_fixed_once("state", "DagRun", "workflow", "runId", "logicalDate", "conf"),
        ),
        _definition(kinds.POOL, resources.PoolSpec, resources.PoolStatus, "Ready", pool_columns, short_name="dagp"),
        _definition(
            kinds.BACKFILL,
            resources.BackfillSpec,
            resources.BackfillStatus,
            "Succeeded",
            backfill_columns,
            short_name="dagbf",
            rules=_fixed_once(
                "pending", "Backfill", "workflow", "from", "to", "dryRun", "reprocess", "reverse", "conf"
            ),
        ),
    ]


def files() -> dict[str, str]:
    """The text of each file in crds/, by its name."""
    header = "# Made from operator/dagpod/model by `python -m dagpod.kube.crds`. Do not edit.\n"
    return {
        f"{definition['spec']['names']['plural']}.yaml": header + yaml.safe_dump(definition, sort_keys=False, width=120)
        for definition in definitions()
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "crds")
    folder.mkdir(exist_ok=True)
    for name, text in files().items():
        (folder / name).write_text(text)
