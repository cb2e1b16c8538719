"""`dagpod apply`."""

from argparse import Namespace

from dagpod.cli import source
from dagpod.cli.options import cluster, command, option, output, positive
from dagpod.cli.show import counted, say, show


@command(
    source.PATH,
    source.inputs,
    option("--timeout", type=positive, default=120, metavar="SECONDS", help="how long to wait (default: %(default)s)"),
    cluster,
    output(),
)
def apply(args: Namespace) -> int:
    """Compile DAG files, apply them, and wait until each Workflow is ready. Code that nothing names is deleted.
    The exit status is 1 if a file fails or a Workflow does not become ready."""
    compiled = source.compile_source(args)
    if not compiled.dags:
        return 1

    from dagpod.cli.applier import Applier
    from dagpod.cli.cluster import connected
    from dagpod.cli.readiness import wait_until_ready

    with connected(args) as (api, namespace):
        applier = Applier(api, namespace)
        outcomes = applier.apply(compiled.manifests())
        generations = {name: each.generation for name, each in outcomes.items() if each.generation}
        verdicts = wait_until_ready(applier.workflows, generations, args.timeout)
        if pruned := applier.prune():
            say(f"Deleted {counted(pruned, 'DagBundle')} that no Workflow names.")
    rows = []
    for name, outcome in outcomes.items():
        ready, note = verdicts.get(name, (False, outcome.refusal))
        rows.append(
            {"dag_id": outcome.dag_id, "workflow": name, "change": outcome.change, "ready": ready, "note": note}
        )
        if not ready:
            say(f"error: {outcome.dag_id} is not ready: {note}")
    show(rows, args.output)
    return 0 if all(row["ready"] for row in rows) and not compiled.errors else 1
