"""Whether a run's conf suits its Workflow's params.

A schema with a pattern or a reference can take for ever, and a regular expression cannot be interrupted.
So such a schema is applied in a process of its own, which is this module run as a program.
"""

import json
import re
import resource
import subprocess
import sys
from typing import TYPE_CHECKING, Any

from dagpod.model.errors import Refused
from dagpod.model.reasons import Reason
from dagpod.wire import limits

if TYPE_CHECKING:
    from dagpod.model.workflow import WorkflowSpec

type Checks = list[tuple[str, dict[str, Any], object]]

_UNBOUNDED = re.compile(r'"(pattern|patternProperties|\$ref|\$\w+Ref|uniqueItems|unevaluated\w+)":')
_CPU_SECONDS = 2


def check_size(conf: dict[str, Any]) -> None:
    if (size := len(json.dumps(conf, ensure_ascii=False).encode(errors="replace"))) > limits.CONF_BYTES:
        raise Refused(f"conf is {size:,} bytes, over the limit of {limits.CONF_BYTES:,}", Reason.INVALID_CONF)


def check_conf(spec: WorkflowSpec, conf: dict[str, Any]) -> None:
    check_size(conf)
    for name, param in spec.params.items():
        if param.required and name not in conf:
            raise Refused(f"param {name} has no default, so conf must give it", Reason.INVALID_CONF)
    checks = [(name, param.rules, conf.get(name, param.default)) for name, param in spec.params.items() if param.rules]
    find = _problem_apart if _UNBOUNDED.search(json.dumps(checks)) else _problem
    if checks and (problem := find(checks)):
        raise Refused(problem, Reason.INVALID_CONF)


def _problem_apart(checks: Checks) -> str:
    done = subprocess.run([sys.executable, "-Pm", __name__], input=json.dumps(checks).encode(), capture_output=True)
    if done.returncode:
        return f"checking the params took over {_CPU_SECONDS} s: simplify their patterns and references"
    return str(json.loads(done.stdout))


def _problem(checks: Checks) -> str:
    # Imported here because it takes a tenth of a second, and most DAGs have no rules.
    import jsonschema
    import referencing

    for name, rules, value in checks:
        try:
            # An empty registry keeps a `$ref` from making the operator fetch a URL.
            jsonschema.validate(
                value, rules, format_checker=jsonschema.FormatChecker(), registry=referencing.Registry()
            )
        except (jsonschema.ValidationError, jsonschema.SchemaError) as error:
            return f"param {name}: {error.message[:500]}"
        except (referencing.exceptions.Unresolvable, RecursionError) as error:
            return f"param {name}: its schema cannot be used: {error}"
    return ""


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
    print(json.dumps(_problem(json.load(sys.stdin))))
