"""`dagpod variables`."""

import json
from argparse import Namespace
from contextlib import suppress

from dagpod.cli import transfer
from dagpod.cli.client import Client, connect
from dagpod.cli.confirming import YES, confirm
from dagpod.cli.options import Failure, cluster, command, option, output
from dagpod.cli.show import columns, counted, say, show
from dagpod.compiler.exports import Described, read_described_variables

_KEY = option("key", metavar="KEY")
_WIDTH = 60


@command(cluster, output())
def list_variables(args: Namespace) -> None:
    """List the Variables. A value whose name suggests a secret is masked."""
    found = list(connect(args).items(t"/api/v2/variables", "variables"))
    show(
        found,
        args.output,
        columns((each | {"value": _short(each["value"])} for each in found), "key value description"),
    )


@command(
    _KEY,
    option("-d", "--default", metavar="VALUE", help="print this if there is no such Variable"),
    option("-j", "--json", action="store_true", help="read the value as JSON"),
    cluster,
)
def get(args: Namespace) -> None:
    """Print a Variable's value, unmasked."""
    api = connect(args)
    found = (api.get if args.default is None else api.find)(t"/api/dagpod/variables", key=args.key)
    if found is None or not args.json:
        print(found[args.key] if found else args.default)
        return
    try:
        value = json.loads(found[args.key])
    except ValueError as error:
        raise Failure(f"the Variable {args.key!r} is not JSON: {error}") from None
    print(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


@command(
    _KEY,
    option("value", metavar="VALUE"),
    option("--description"),
    option("-j", "--json", action="store_true", help="store VALUE as a JSON string, as Airflow does"),
    cluster,
)
def set_variable(args: Namespace) -> None:
    """Create or replace a Variable."""
    _put(connect(args), args.key, Described(json.dumps(args.value) if args.json else args.value, args.description))
    say(f"Set the Variable {args.key}.")


@command(_KEY, YES, cluster)
def delete(args: Namespace) -> None:
    """Delete a Variable."""
    api, path = connect(args), t"/api/v2/variables/{args.key}"
    if not args.yes:
        found = api.get(path)
        confirm(args, "Delete this Variable?", [{"key": found["key"], "value": _short(found["value"])}])
    api.call("DELETE", path)
    say(f"Deleted the Variable {args.key}.")


@command(
    transfer.SOURCE,
    option(
        "-a",
        "--action-on-existing-key",
        dest="existing",
        choices=("overwrite", "fail", "skip"),
        help="default: ask before a value is replaced",
    ),
    YES,
    cluster,
)
def import_variables(args: Namespace) -> int:
    """Set Variables from a file, such as `airflow variables export` writes."""
    given, api = transfer.read(read_described_variables, args.file), connect(args)
    stored = api.get(t"/api/dagpod/variables") if args.existing != "overwrite" else {}
    taken = [key for key in given if key in stored]
    if taken and args.existing == "fail":
        raise Failure(f"nothing was imported, because these exist: {', '.join(taken)}")
    if taken and args.existing == "skip":
        say(f"Skipped, because they exist: {', '.join(taken)}")
        given = {key: entry for key, entry in given.items() if key not in stored}
    elif changed := [{"key": key} for key in taken if stored[key] != given[key].value]:
        confirm(args, f"Replace the value of {counted(len(changed), 'Variable')}?", changed)
    return transfer.send_each(given, "Variable", lambda key, entry: _put(api, key, entry))


@command(transfer.TARGET, cluster)
def export(args: Namespace) -> None:
    """Write all Variables, unmasked, as JSON that dagpod and Airflow import."""
    api = connect(args)
    descriptions = {each["key"]: each["description"] for each in api.items(t"/api/v2/variables", "variables")}
    exported = {}
    for key, text in api.get(t"/api/dagpod/variables").items():
        value, description = _readable(text), descriptions.get(key)
        wrapped = description or (isinstance(value, dict) and "value" in value)  # Or an import would unwrap it.
        exported[key] = {"value": value, "description": description} if wrapped else value
    if hidden := sorted(descriptions.keys() - exported.keys()):
        say(f"warning: left out, because you may not read their Secrets: {', '.join(hidden)}")
    with transfer.printing_to(args.file, len(exported), "Variable"):
        show(exported, "json")


def _put(api: Client, key: str, entry: Described) -> None:
    api.call("PUT", t"/api/dagpod/variables/{key}", entry._asdict())


def _readable(text: str) -> object:
    """As JSON only if an import gives back the very same text."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if isinstance(value, dict | list) and json.dumps(value, indent=2, allow_nan=False) == text:
            return value
    return text


def _short(value: str) -> str:
    return value if len(value) <= _WIDTH else f"{value[: _WIDTH - 3]}..."
