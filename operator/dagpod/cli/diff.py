"""`dagpod diff`."""

from argparse import Namespace

from dagpod.cli import source
from dagpod.cli.options import cluster, command, option
from dagpod.cli.show import say


@command(
    source.PATH,
    source.inputs,
    option("--exit-code", action="store_true", help="exit with status 3 if anything would change"),
    cluster,
)
def diff(args: Namespace) -> int:
    """Compile DAG files, and print as a unified diff how their Workflows and code differ from the cluster's.
    Nothing is changed. The exit status is 1 if a file fails."""
    compiled = source.compile_source(args)
    if not compiled.dags:
        return 1

    from dagpod.cli.cluster import connected
    from dagpod.cli.comparison import compare

    with connected(args) as (api, namespace):
        lines = compare(api, namespace, compiled.manifests())
    for line in lines:
        print(line.encode(errors="backslashreplace").decode())
    if not lines:
        say("Nothing would change.")
    return 1 if compiled.errors else 3 if lines and args.exit_code else 0
