"""From a model to the structural schema that a CRD needs.

A schema gives no `default`: the API server would write it into every object, and a task that leaves
a field unset must go on taking it from `taskDefaults`. Defaults are told in the descriptions instead.
Free-form values have no schema below them, which is also what keeps the nulls inside them.
"""

import json
from collections.abc import Mapping
from copy import copy

from dagpod.model.base import Json, Model

_FREE = "x-kubernetes-preserve-unknown-fields"
_KEPT = ("type", "format", "enum", "pattern", "minimum", "maximum", "minLength", "maxLength", "maxItems", "required")


def structural(model: type[Model], rules: Mapping[str, list[Json]]) -> Json:
    """`rules` holds CEL rules by the name of the model that they apply to."""
    root = model.model_json_schema()
    definitions = {**root.pop("$defs", {}), model.__name__: root}

    def convert(node: Json, enclosing: tuple[str, ...]) -> Json:
        if "anyOf" in node:
            (only,) = (option for option in node["anyOf"] if option != {"type": "null"})
            schema = convert(only, enclosing) | {"nullable": True}
        elif "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            if name in enclosing:  # A CRD cannot be recursive. The operator checks the deeper levels.
                return {"type": "object", _FREE: True}
            schema = convert(definitions[name], (*enclosing, name))
            if name in rules:
                schema["x-kubernetes-validations"] = rules[name]
        else:
            schema = {key: copy(node[key]) for key in _KEPT if key in node}  # Else YAML writes aliases.
            if "properties" in node:
                schema["properties"] = {key: convert(field, enclosing) for key, field in node["properties"].items()}
            elif "items" in node:
                schema["items"] = convert(node["items"], enclosing)
            elif isinstance(values := node.get("additionalProperties"), dict):
                schema["additionalProperties"] = convert(values, enclosing)
            elif "type" not in node:
                schema |= {_FREE: True, "nullable": True}
            elif node["type"] == "object":
                schema[_FREE] = True
        if "description" in node:
            schema["description"] = _describe(node)
        return schema

    return convert({"$ref": model.__name__}, ())


def _describe(node: Json) -> str:
    text = " ".join(node["description"].split())
    return f"{text} Default: {json.dumps(node['default'])}." if node.get("default") else text
