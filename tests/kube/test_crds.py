import re
from pathlib import Path

from dagpod.kube import crds
from dagpod.model.reasons import Reason

ROOT = Path(__file__).parents[2]


def schemas(schema, path):
    yield path, schema
    for name, field in schema.get("properties", {}).items():
        yield from schemas(field, f"{path}.{name}")
    for inner in filter(None, (schema.get("items"), schema.get("additionalProperties"))):
        yield from schemas(inner, f"{path}[]")


def every_schema():
    for definition in crds.definitions():
        root = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        yield from schemas(root, definition["spec"]["names"]["kind"])


def test_the_files_are_current():
    on_disk = {path.name: path.read_text() for path in (ROOT / "crds").iterdir()}
    assert on_disk == crds.files(), "run `python -m dagpod.kube.crds`"


def test_no_schema_has_a_default_and_every_field_has_a_description():
    assert [path for path, schema in every_schema() if "default" in schema] == []
    assert [path for path, schema in every_schema() if not (schema.get("description") or path.endswith("]"))] == []


def test_free_form_and_recursive_fields_keep_whatever_they_hold():
    free = {path for path, schema in every_schema() if schema.get("x-kubernetes-preserve-unknown-fields")}
    assert free >= {"DagRun.spec.conf", "Workflow.spec.params[].default", "Workflow.spec.tasks[].expand.product[]"}


def test_the_docs_explain_every_reason_and_no_other():
    documented = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/reasons.md").read_text(), re.MULTILINE)
    assert set(documented) == set(Reason)
