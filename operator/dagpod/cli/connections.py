"""`dagpod connections`. An error never quotes a URI or a file, which hold passwords."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dagpod.cli import transfer
from dagpod.cli.client import Client, Json, connect
from dagpod.cli.confirming import YES, confirm
from dagpod.cli.options import Failure, cluster, command, option, output
from dagpod.cli.show import columns, say, show
from dagpod.compiler.exports import read_connections
from dagpod.wire.connections import FIELDS, read_uri

_ID = option("conn_id", metavar="CONN_ID")
_COLUMNS = "conn_id conn_type host port schema login description"
_BESIDE_A_URI = {"description", "extra"}


def _definition(parser: ArgumentParser) -> None:
    whole = parser.add_mutually_exclusive_group()
    whole.add_argument("--conn-uri", metavar="URI", help="all of it, as TYPE://LOGIN:PASSWORD@HOST:PORT/SCHEMA")
    whole.add_argument("--conn-json", metavar="JSON", help="all of it, as an object with the fields below")
    for name in FIELDS:
        parser.add_argument(f"--conn-{name.removeprefix('conn_')}", dest=name)


@command(option("--conn-id", help="only this one"), cluster, output())
def list_connections(args: Namespace) -> None:
    """List the Connections, with their secrets masked."""
    found = connect(args).items(t"/api/v2/connections", "connections", connection_id=args.conn_id)
    named = [{"conn_id": each["connection_id"]} | {name: each[name] for name in FIELDS} for each in found]
    show(named, args.output, columns(named, _COLUMNS))


@command(_ID, cluster, output())
def get(args: Namespace) -> None:
    """Show a Connection, with its password."""
    fields = connect(args).get(t"/api/dagpod/connections", connection_id=args.conn_id)[args.conn_id]
    whole = {"conn_id": args.conn_id, **fields, "get_uri": _uri(fields)}
    show([whole], args.output, [{"field": name, "value": value} for name, value in whole.items()])


@command(_ID, _definition, cluster)
def add(args: Namespace) -> None:
    """Create a Connection, as a Secret in the namespace."""
    fields = _defined(args)
    connect(args).call("POST", t"/api/v2/connections", {"connection_id": args.conn_id, **fields})
    say(f"Added the Connection {args.conn_id}.")


@command(_ID, _definition, cluster)
def set_connection(args: Namespace) -> None:
    """Create a Connection, or change the fields that are given. A URI or JSON replaces all of them."""
    fields, api, path = _defined(args), connect(args), t"/api/v2/connections/{args.conn_id}"
    if args.conn_uri is None and args.conn_json is None and api.find(path):
        api.call("PATCH", path, {"connection_id": args.conn_id, **fields})
    else:
        _put(api, args.conn_id, fields)
    say(f"Set the Connection {args.conn_id}.")


@command(_ID, YES, cluster)
def delete(args: Namespace) -> None:
    """Delete a Connection's Secret."""
    api, path = connect(args), t"/api/v2/connections/{args.conn_id}"
    if not args.yes:
        confirm(args, "Delete this Connection?", columns([api.get(path) | {"conn_id": args.conn_id}], _COLUMNS))
    api.call("DELETE", path)
    say(f"Deleted the Connection {args.conn_id}.")


@command(transfer.SOURCE, option("--overwrite", action="store_true", help="also replace those that exist"), cluster)
def import_connections(args: Namespace) -> int:
    """Create Connections from a file, such as `airflow connections export` writes."""
    given, api = transfer.read(read_connections, args.file), connect(args)
    stored = () if args.overwrite else api.items(t"/api/v2/connections", "connections")
    if taken := sorted(given.keys() & {each["connection_id"] for each in stored}):
        say(f"Skipped, because they exist (--overwrite replaces them): {', '.join(taken)}")
    new = {conn_id: text for conn_id, text in given.items() if conn_id not in taken}
    return transfer.send_each(new, "Connection", lambda conn_id, text: _put(api, conn_id, _read(text)))


@command(
    transfer.TARGET,
    option("--file-format", "--format", choices=("json", "yaml", "env"), help="default: by FILE's name, or else json"),
    option("--serialization-format", choices=("uri", "json"), help="of each line of an env file (default: uri)"),
    cluster,
)
def export(args: Namespace) -> None:
    """Write all Connections, with their passwords, in a form that dagpod and Airflow import."""
    ending = Path(args.file).name.rpartition(".")[2].lower()
    form = args.file_format or {"yaml": "yaml", "yml": "yaml", "env": "env"}.get(ending, "json")
    if args.serialization_format and form != "env":
        raise Failure("--serialization-format is only for the env format")
    found = connect(args).get(t"/api/dagpod/connections")
    with transfer.printing_to(args.file, len(found), "Connection"):
        if form == "env":
            for conn_id, fields in found.items():
                print(f"{conn_id}={json.dumps(fields) if args.serialization_format == 'json' else _uri(fields)}")
        else:
            show(found, form)


def _put(api: Client, conn_id: str, fields: Json) -> None:
    api.call("PUT", t"/api/dagpod/connections/{conn_id}", fields)


def _defined(args: Namespace) -> Json:
    parts = {name: getattr(args, name) for name in FIELDS if getattr(args, name) is not None}
    if args.conn_uri is not None:
        return _fields(parts | {"uri": args.conn_uri})
    if args.conn_json is not None:
        return _fields(_object(args.conn_json) | parts)
    if not parts:
        raise Failure("give --conn-uri, --conn-json, or --conn-type and the other fields")
    return parts


def _read(text: str) -> Json:
    return _fields(_object(text) if text.lstrip().startswith("{") else {"uri": text})


def _object(text: str) -> Json:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise Failure(f"the Connection is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise Failure("the Connection's JSON must be an object")
    return value


def _fields(given: Json) -> Json:
    """From any of the forms that Airflow reads, to text for each field."""
    fields = {name: value for name, value in given.items() if value is not None and name not in ("conn_id", "id")}
    if "extra_dejson" in fields:
        fields.setdefault("extra", fields.pop("extra_dejson"))
    if fields.get("port") == "":
        del fields["port"]
    if "uri" in fields:
        uri = str(fields.pop("uri")).strip()
        if parts := fields.keys() - _BESIDE_A_URI:
            raise Failure(f"give a Connection either a URI or its parts, but this has both a URI and {min(parts)}")
        if "#" in uri:  # What follows would be dropped, whether it is a comment or half a password.
            raise Failure("a URI cannot hold #: write it as %23, and put a comment on a line of its own")
        try:
            fields = {name: value for name, value in read_uri(uri).items() if name in FIELDS and value} | fields
        except ValueError:
            raise Failure("that is not a URI such as postgres://me:p%40ss@host:5432/db, with / and ? escaped") from None
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}


def _uri(fields: Json) -> str:
    from dagpod.sdk.runtime.connection import Connection

    return Connection(**fields).get_uri()
