"""`dagpod pools`."""

from argparse import Namespace

from dagpod.cli import transfer
from dagpod.cli.client import Client, Json, connect
from dagpod.cli.confirming import YES, confirm
from dagpod.cli.options import Failure, cluster, command, option, output
from dagpod.cli.show import columns, say, show
from dagpod.compiler.exports import read_mapping

_NAME = option("name", metavar="NAME")
_COLUMNS = "name slots running_slots queued_slots scheduled_slots open_slots description"


@command(cluster, output())
def list_pools(args: Namespace) -> None:
    """List the pools, and how many of their slots are in use."""
    _show(list(connect(args).items(t"/api/v2/pools", "pools")), args.output)


@command(_NAME, cluster, output())
def get(args: Namespace) -> None:
    """Show a pool."""
    _show([connect(args).get(t"/api/v2/pools/{args.name}")], args.output)


@command(
    _NAME,
    option("slots", type=int, metavar="SLOTS", help="-1 for no limit"),
    option("description", nargs="?", metavar="DESCRIPTION", help="default: as it is"),
    cluster,
    output(),
)
def set_pool(args: Namespace) -> None:
    """Create a pool, or change its size."""
    api, description = connect(args), args.description
    if description is None and (old := api.find(t"/api/v2/pools/{args.name}")):
        description = old["description"]
    _show([_put(api, args.name, {"slots": args.slots, "description": description})], args.output)


@command(_NAME, YES, cluster)
def delete(args: Namespace) -> None:
    """Delete a pool. The tasks that name it then wait."""
    api, path = connect(args), t"/api/v2/pools/{args.name}"
    confirm(args, "Delete this pool?", columns([api.get(path)], _COLUMNS))
    api.call("DELETE", path)
    say(f"Deleted the pool {args.name}.")


@command(transfer.SOURCE, cluster)
def import_pools(args: Namespace) -> int:
    """Create or change pools from a file, such as `airflow pools export` writes."""
    given, api = transfer.read(lambda path: read_mapping(path, "pools"), args.file), connect(args)
    return transfer.send_each(given, "pool", lambda name, fields: _put(api, name, fields))


@command(transfer.TARGET, cluster)
def export(args: Namespace) -> None:
    """Write all pools as JSON that dagpod and Airflow import."""
    pools = list(connect(args).items(t"/api/v2/pools", "pools"))
    fields = columns(pools, "slots description include_deferred")
    with transfer.printing_to(args.file, len(pools), "pool"):
        show({pool["name"]: each for pool, each in zip(pools, fields, strict=True)}, "json")


def _put(api: Client, name: str, fields: object) -> Json:
    if not isinstance(fields, dict):
        raise Failure('expected an object such as {"slots": 5, "description": ""}')
    if fields.get("include_deferred") is True:
        raise Failure("include_deferred must be false, since a deferred task never holds a slot here")
    pool: Json = api.call("PUT", t"/api/dagpod/pools/{name}", fields)
    return pool


def _show(pools: list[Json], form: str) -> None:
    """Scripts read the name as `pool` from Airflow's command."""
    show([{"pool": pool["name"], **pool} for pool in pools], form, columns(pools, _COLUMNS))
