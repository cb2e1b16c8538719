"""Airflow's URI form of a Connection, which tasks and the server must read alike."""

import json
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

FIELDS = ("conn_type", "description", "host", "login", "password", "schema", "port", "extra")
WHOLE_EXTRA = "__extra__"  # The query parameter for an extra that is not a flat dictionary of strings.


def read_uri(uri: str) -> dict[str, Any]:
    """The fields, and the password as it was spelt. The message of a ValueError may quote it."""
    scheme, separator, rest = uri.partition("://")
    if not separator:
        raise ValueError("a Connection's URI starts with its type and ://")
    # A host may have a scheme of its own: http://https://user:password@example.com
    protocol, separator, address = rest.partition("://")
    if not separator or not protocol.replace("+", "").replace("-", "").isalnum():
        protocol, address = "", rest
    parts = urlsplit(f"//{address}")
    host = parts.hostname or ""
    if "%2f" in host.lower():  # A path, whose case matters.
        host = parts.netloc.rpartition("@")[2].partition(":")[0]
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    return {
        "conn_type": type_of(scheme.lower()),
        "host": f"{protocol}://{unquote(host)}" if protocol else unquote(host),
        "login": parts.username and unquote(parts.username),
        "password": parts.password and unquote(parts.password),
        "quoted_password": parts.password,
        "port": parts.port,
        "schema": unquote(parts.path[1:]),
        "extra": query.get(WHOLE_EXTRA) or json.dumps(query) if query else None,
    }


def type_of(scheme: str) -> str:
    return "postgres" if scheme == "postgresql" else scheme.replace("-", "_")
