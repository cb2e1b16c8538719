"""`dagpod compile`."""

from argparse import SUPPRESS, Namespace

from dagpod.cli import source
from dagpod.cli.options import command, option, output
from dagpod.cli.show import show, show_documents

_NAMESPACE = option("-n", "--namespace", default=SUPPRESS, help="a namespace to write into each object")


@command(source.PATH, source.inputs, output("yaml", "json"), _NAMESPACE)
def compile_path(args: Namespace) -> int:
    """Print a Workflow for each DAG, and the DagBundles with their code. The exit status is 1 if any file fails."""
    compiled = source.compile_source(args)
    manifests = compiled.manifests()
    if args.namespace:
        for manifest in manifests:
            manifest["metadata"]["namespace"] = args.namespace
    if args.output == "json":
        show({"apiVersion": "v1", "kind": "List", "items": manifests}, "json")
    else:
        show_documents(manifests)
    return 1 if compiled.errors else 0
