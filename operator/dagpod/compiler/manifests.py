"""From a DAG's spec to objects that come through a plain `kubectl apply` unchanged."""

import json
from typing import Any

from dagpod.compiler.chunks import Manifest, pack_graph
from dagpod.wire import limits, names

# kubectl copies an object into an annotation, and all annotations together may have 256 KiB.
_INLINE_BYTES = 200 * limits.KIB
# What stays in the Workflow however large it is, for `kubectl get` and for edits by hand.
_ALWAYS_INLINE = {"dagId", "code", "suspend", "startPaused", "airflowVersion"}


def workflow_objects(spec: dict[str, Any]) -> list[Manifest]:
    """The chunks of the Workflow's graph, if it needs any, and then the Workflow."""
    inline = dict(spec)
    movable = [key for key in spec if key not in _ALWAYS_INLINE]
    # kubectl also drops null from an object's fields, which would change a param's default.
    moved = {key: inline.pop(key) for key in movable if _holds_null(spec[key])}
    for key in sorted(inline.keys() & movable, key=lambda key: (-annotation_bytes(spec[key]), key)):
        if annotation_bytes(inline) <= _INLINE_BYTES:
            break
        moved[key] = inline.pop(key)
    chunks: list[Manifest] = []
    if moved:
        inline["graph"], chunks = pack_graph(json.dumps(moved, separators=(",", ":")).encode())
    metadata = {"name": names.object_name(spec["dagId"])}
    return [*chunks, {"apiVersion": names.API_VERSION, "kind": "Workflow", "metadata": metadata, "spec": inline}]


def annotation_bytes(value: object) -> int:
    """At least what Go's encoder writes, which spends six bytes on each of <, > and &."""
    text = json.dumps(value, separators=(",", ":"))
    return len(text) + 5 * sum(map(text.count, "<>&"))


def _holds_null(value: object) -> bool:
    if isinstance(value, dict):
        return any(each is None or _holds_null(each) for each in value.values())
    return isinstance(value, list) and any(map(_holds_null, value))
