"""Variables and Connections from files, in the forms that Airflow's `export` commands write."""

import json
from pathlib import Path
from typing import Any

from dagpod.compiler.problems import CompileError


def read_variables(path: Path) -> dict[str, str]:
    variables = {}
    for key, value in _read_mapping(path, "Variables").items():
        if isinstance(value, dict) and value.keys() == {"value", "description"}:
            value = value["value"]
        variables[key] = value if isinstance(value, str) else json.dumps(value, indent=2, default=str)
    return variables


def read_connections(path: Path) -> dict[str, str]:
    """Each is a URI, or Airflow's JSON form as text."""
    connections = {}
    for key, value in _read_mapping(path, "Connections").items():
        if not isinstance(value, str | dict):
            raise CompileError(f"{path}: the Connection {key!r} must be a URI or an object with its fields")
        connections[key] = value if isinstance(value, str) else json.dumps(value, default=str)
    return connections


def _read_mapping(path: Path, what: str) -> dict[str, Any]:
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
        raise CompileError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except UnicodeDecodeError:
        raise CompileError(f"{path}: not UTF-8 text") from None
    if not isinstance(mapping, dict):
        raise CompileError(f"{path}: expected an object that holds {what} by name")
    return {str(key): value for key, value in mapping.items()}


def _parse_yaml(path: Path, content: bytes) -> object:
    import yaml

    try:
        return yaml.safe_load(content)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CompileError(f"{path}:{line}: not valid YAML") from None
    except yaml.YAMLError, ValueError:
        raise CompileError(f"{path}: not valid YAML") from None


def _parse_env(path: Path, text: str) -> dict[str, str]:
    mapping = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            key, equals, value = line.partition("=")
            if not equals:
                raise CompileError(f"{path}:{number}: expected NAME=VALUE")
            mapping[key.strip()] = value.strip()
    return mapping
