"""Variables and Connections from files, in the forms that Airflow's `export` commands write."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from dagpod.compiler.problems import CompileError

_TEXT_FIELDS = {"description", "host", "login", "password", "schema", "value"}
_YAML_HINT = "look for a tab, a no-break space, or a value that needs quotes"  # PyYAML's own words may quote a secret.


class Described(NamedTuple):
    value: str
    description: str | None = None


def read_variables(path: Path) -> dict[str, str]:
    return {key: entry.value for key, entry in read_described_variables(path).items()}


def read_described_variables(path: Path) -> dict[str, Described]:
    variables = {}
    for key, value in read_mapping(path, "Variables").items():
        description = None
        if isinstance(value, dict) and value.keys() == {"value", "description"}:
            value, description = value["value"], value["description"]
        text = value if isinstance(value, str) else json.dumps(value, indent=2, default=str)
        variables[key] = Described(text, None if description is None else str(description))
    return variables


def read_connections(path: Path) -> dict[str, str]:
    """Each is a URI, or Airflow's JSON form as text."""
    connections = {}
    for key, value in read_mapping(path, "Connections").items():
        if not isinstance(value, str | dict):
            raise CompileError(f"{path}: the Connection {key!r} must be a URI or an object with its fields")
        connections[key] = value if isinstance(value, str) else json.dumps(value, default=str)
    return connections


def read_mapping(path: Path, what: str) -> dict[str, Any]:
    """An error never quotes the file, which holds secrets."""
    try:
        content = path.read_bytes()
        if path.suffix.lower() in (".yaml", ".yml"):
            mapping = _parse_yaml(path, content)
        elif path.name.lower().endswith(".env"):
            mapping = _parse_env(path, content.decode("utf-8-sig"))
        else:
            mapping = json.loads(content)
    except OSError as error:
        raise CompileError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        cause = error.msg if error.doc.strip() else "the file is empty"
        raise CompileError(f"{path}:{error.lineno}: not valid JSON: {cause}") from None
    except UnicodeDecodeError:
        raise CompileError(f"{path}: not UTF-8 text") from None
    except RecursionError:
        raise CompileError(f"{path}: nested too deeply") from None
    if not isinstance(mapping, dict):
        raise CompileError(f"{path}: expected an object that holds {what} by name")
    return {str(key): value for key, value in mapping.items()}


def _parse_yaml(path: Path, content: bytes) -> object:
    import yaml

    def as_typed(node: yaml.Node) -> None:
        if isinstance(node, yaml.ScalarNode) and node.tag.endswith((":int", ":float", ":bool", ":timestamp")):
            node.tag = "tag:yaml.org,2002:str"

    def pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
        return node.value if isinstance(node, yaml.MappingNode) else []

    try:
        loader = yaml.SafeLoader(content)
        root = loader.get_single_node()
        for key, entry in pairs(root):  # YAML would read the password 0123 as 83, and the version 1.10 as 1.1.
            for node in (key, entry, *(field for name, field in pairs(entry) if str(name.value) in _TEXT_FIELDS)):
                as_typed(node)
        return root and loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CompileError(f"{path}:{line}: not valid YAML: {_YAML_HINT}") from None
    except yaml.YAMLError, ValueError:
        raise CompileError(f"{path}: not valid YAML") from None


def _parse_env(path: Path, text: str) -> dict[str, str]:
    mapping = {}
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if line and not line.startswith("#"):
            key, equals, value = line.removeprefix("export ").partition("=")
            if not equals:
                raise CompileError(f"{path}:{number}: expected NAME=VALUE")
            mapping[key.strip()] = re.sub(r"""^(['"])(.*)\1$""", r"\2", value.strip())
    return mapping
