"""Airflow's commands for setting up and starting its services. The chart does that, so they say so and check it."""

from argparse import ArgumentParser, Namespace

from dagpod.cli.client import connect
from dagpod.cli.options import Command, Failure, cluster, command
from dagpod.cli.show import say


def _any_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(takes_anything=True)
    cluster(parser)


def _checking(part: str, explanation: str) -> Command:
    def run(args: Namespace) -> int:
        say(explanation)
        status = connect(args).get(t"/health")[part]["status"]
        print(f"{part}: {status}")
        return 0 if status == "healthy" else 1

    run.__doc__ = f"{explanation} This only checks its health."
    return command(_any_arguments)(run)


def _replaced(explanation: str) -> Command:
    def run(_: Namespace) -> None:
        raise Failure(f"dagpod has no such command. {explanation}")

    run.__doc__ = explanation
    return command(_any_arguments)(run)


database = _checking("metadatabase", "The operator creates and migrates its database each time that it starts.")
scheduler = _checking("scheduler", "The scheduler is part of the operator, which the Helm chart keeps running.")
reset = _replaced("`dagpod dags delete` forgets one DAG's history, and `dagpod tasks clear` runs it again.")
workers = _replaced("Each task instance runs in a Pod that the operator starts: see `kubectl get pods`.")
users = _replaced("People are Kubernetes users: give them the role view or edit in the DAGs' namespace.")
standalone = _replaced("`dagpod dags test DAG_ID -S PATH` runs a DAG with no cluster.")
