"""How compiled objects differ from a namespace's, for a person who reviews the change.

Digests say nothing to a reader, so chunks are put back together: a graph into its spec, and a bundle into files.
"""

import base64
import difflib
import gzip
import json
from collections.abc import Callable, Iterator
from functools import cache

import yaml

from dagpod.kube.api import Api
from dagpod.kube.kinds import DAG_BUNDLE, WORKFLOW
from dagpod.model.base import Json
from dagpod.wire import bundle, names
from dagpod.wire.sources import SOURCE_LABEL

type _Read = Callable[[str], bytes | None]  # A digest's content, or None if a chunk is not a DagBundle.

_LISTED = 10


def compare(api: Api, namespace: str, manifests: list[Json]) -> list[str]:
    """Lines of a unified diff, after a summary whose lines start with #. None if nothing differs."""
    chunks = {each["metadata"]["name"]: each for each in manifests if each["kind"] == DAG_BUNDLE.name}
    live = {each["metadata"]["name"]: each for each in api.items(WORKFLOW, namespace)}

    @cache
    def read(digest: str) -> bytes | None:
        chunk = chunks.get(name := names.chunk_name(digest)) or api.get(DAG_BUNDLE, namespace, name)
        if chunk is None or None in (parts := list(map(read, chunk["spec"].get("parts", [])))):
            return None
        return base64.b64decode(chunk["spec"].get("data", "")) + b"".join(filter(None, parts))

    groups: dict[str, list[str]] = {"New": [], "Changed": [], "Only the folder's files change": []}
    sourced, lines, bundles = [], [], {}
    for manifest in manifests:
        if manifest["kind"] != WORKFLOW.name:
            continue
        spec, old = manifest["spec"], live.get(manifest["metadata"]["name"])
        before = old["spec"] | {"suspend": None} if old else None  # An apply keeps `suspend`.
        if before == spec | {"suspend": None}:
            continue
        change = list(_unified(f"DAG {spec['dagId']}", before and _text(before, read), _text(spec, read)))
        moved = before and before.get("code", {}).get("bundle") not in (None, spec["code"]["bundle"])
        if before and moved:
            bundles[before["code"]["bundle"]] = spec["code"]["bundle"]
        if change or moved:
            groups["New" if old is None else "Changed" if change else "Only the folder's files change"].append(
                spec["dagId"]
            )
            sourced += [spec["dagId"]] if old and SOURCE_LABEL in old["metadata"].get("labels", {}) else []
        lines += change
    groups["A DagSource's, which only a push changes"] = sourced
    kept = {each["metadata"]["name"] for each in manifests}
    groups["No longer compiled from this folder, and not deleted by an apply"] = [
        each["spec"].get("dagId", name)
        for name, each in live.items()
        if name not in kept and each["spec"].get("code", {}).get("bundle") in bundles
    ]
    files = dict.fromkeys(tuple(each) for old, new in bundles.items() for each in _file_changes(read(old), read(new)))
    summary = [f"# {title}: {_some(ids)}" for title, ids in groups.items() if ids]
    return [*summary, *lines, *(line for change in files for line in change)]


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_LISTED]) + (f" and {len(ids) - _LISTED} more" if len(ids) > _LISTED else "")


def _text(spec: Json, read: _Read) -> str:
    shown = {key: value for key, value in spec.items() if key not in ("code", "suspend")}
    if "code" in spec:
        shown["file"] = spec["code"]["file"]
    if "graph" in spec and (graph := read(spec["graph"])):
        del shown["graph"]
        shown |= json.loads(gzip.decompress(graph))
    # By id, each task's lines stand under its name. The API server writes 60.0 as 60.
    shown["tasks"] = {task["id"]: {key: task[key] for key in task.keys() - {"id"}} for task in shown.get("tasks", [])}
    plain = json.loads(json.dumps(shown), parse_float=lambda text: int(x) if (x := float(text)).is_integer() else x)
    return yaml.dump(plain, Dumper=yaml.CSafeDumper, allow_unicode=True, width=120)


def _file_changes(old: bytes | None, new: bytes | None) -> Iterator[list[str]]:
    if old is None or new is None:
        yield ["# The files in force are not in DagBundles, so they are not compared."]
        return
    try:
        before, after = ({file.name: file for file in bundle.files(data)} for data in (old, new))
    except bundle.BadBundle as error:
        yield [f"# The files in force cannot be compared: {error}"]
        return
    for name in sorted(before.keys() | after.keys()):
        if (pair := (before.get(name), after.get(name)))[0] != pair[1]:
            texts = [file and file.content.decode(errors="replace") for file in pair]
            change = [] if any("\0" in text for text in texts if text) else list(_unified(name, *texts))
            yield change or [f"# {name} is {'changed' if all(pair) else 'new' if pair[1] else 'deleted'}"]


def _unified(name: str, before: str | None, after: str | None) -> Iterator[str]:
    titles = ("/dev/null" if before is None else f"live/{name}", "/dev/null" if after is None else f"new/{name}")
    return difflib.unified_diff((before or "").splitlines(), (after or "").splitlines(), *titles, lineterm="")
