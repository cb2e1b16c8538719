"""Whether a run's conf suits its Workflow's params."""

import json

from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.reasons import Reason
from dagpod.model.workflow import WorkflowSpec
from dagpod.wire import limits


def check_conf(spec: WorkflowSpec, conf: Json) -> None:
    if (size := len(json.dumps(conf, ensure_ascii=False).encode(errors="replace"))) > limits.CONF_BYTES:
        raise Refused(f"conf is {size:,} bytes, over the limit of {limits.CONF_BYTES:,}", Reason.INVALID_CONF)
    for name, param in spec.params.items():
        if param.required and name not in conf:
            raise Refused(f"param {name} has no default, so conf must give it", Reason.INVALID_CONF)
        if param.rules and (problem := _problem(param.rules, conf.get(name, param.default))):
            raise Refused(f"param {name}: {problem}", Reason.INVALID_CONF)


def _problem(rules: Json, value: object) -> str | None:
    # Imported here because it takes a tenth of a second, and most DAGs have no rules.
    import jsonschema
    import referencing

    try:
        # An empty registry keeps a `$ref` from making the operator fetch a URL.
        jsonschema.validate(value, rules, format_checker=jsonschema.FormatChecker(), registry=referencing.Registry())
    except (jsonschema.ValidationError, jsonschema.SchemaError) as error:
        return error.message[:500]
    except (referencing.exceptions.Unresolvable, RecursionError) as error:
        return f"its schema cannot be used: {error}"
    return None
