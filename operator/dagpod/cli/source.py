"""What the commands that read DAG files share: their arguments, compiling, and reporting what went wrong."""

import difflib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from dagpod.cli.options import Failure, option
from dagpod.cli.show import say

if TYPE_CHECKING:
    from dagpod.compiler.compilation import Compilation, CompiledDag, Imports

_WHAT_PATH_IS = "a DAG folder, or one file in it"

DAG_ID = option("dag_id", metavar="DAG_ID")
PATH = option("path", type=Path, metavar="PATH", help=_WHAT_PATH_IS)
SUBDIR = option(
    "-S",
    "-sd",
    "--subdir",
    dest="path",
    type=Path,
    default=Path("dags"),
    metavar="PATH",
    help=f"{_WHAT_PATH_IS} (default: %(default)s)",
)


def inputs(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--airflow-version", type=int, choices=(2, 3), help="the Airflow that the files were written for")
    add("--variables", type=Path, metavar="FILE", help="as `airflow variables export` writes them")
    add("--connections", type=Path, metavar="FILE", help="as `airflow connections export` writes them")


def compile_source(args: Namespace) -> Compilation:
    """Compiles all of PATH, and reports each error and warning."""
    compiled = compile_quietly(args)
    _report(compiled, {problem.file for problem in compiled.warnings}, "error")
    if not compiled.dags and not compiled.errors:
        raise Failure(f"{args.path}: no DAG was found")
    return compiled


def compile_dag(args: Namespace) -> tuple[Compilation, CompiledDag]:
    """For a command about one DAG, which another file's error does not stop."""
    compiled = compile_quietly(args)
    dag = next((dag for dag in compiled.dags if dag.dag_id == args.dag_id), None)
    _report(
        compiled, {dag.file} if dag else {problem.file for problem in compiled.warnings}, "warning" if dag else "error"
    )
    if dag is None:
        among = " in the files that compile" if compiled.errors else ""
        near = suggestion(args.dag_id, (dag.dag_id for dag in compiled.dags))
        raise Failure(f"{args.path}: there is no DAG {args.dag_id!r}{among}{near}")
    return compiled, dag


def aware(time: datetime | None, compiled: Compilation) -> datetime | None:
    """A time with no offset is in the folder's default zone, as in Airflow."""
    if time is None:
        return None
    zone = time.tzinfo or ZoneInfo(compiled.settings.defaults.get("time_zone", "UTC"))
    try:
        return time.replace(tzinfo=zone).astimezone(UTC)
    except OverflowError:
        raise Failure(f"{time.isoformat()} is outside the calendar") from None


def suggestion(typed: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(typed, list(known), 1)
    return f". Did you mean {near[0]!r}?" if near else ""


def compile_quietly(args: Namespace, **options: Imports) -> Compilation:
    from dagpod.compiler.compilation import compile_path
    from dagpod.compiler.exports import read_connections, read_variables
    from dagpod.compiler.importing import Inputs
    from dagpod.compiler.problems import CompileError

    try:
        given = Inputs(
            read_variables(args.variables) if args.variables else {},
            read_connections(args.connections) if args.connections else {},
        )
        compiled = compile_path(args.path, airflow_version=args.airflow_version, inputs=given, **options)
    except CompileError as error:
        raise Failure(str(error)) from None
    if compiled.dags and _has_model():
        _check_as_the_operator_will(compiled)
    return compiled


def _has_model() -> bool:
    """The model needs a recent pydantic. A task image may have none, or an older one of its user's."""
    return bool(find_spec("pydantic") and find_spec("kopf"))


def _check_as_the_operator_will(compiled: Compilation) -> None:
    from pydantic import ValidationError

    from dagpod.model.base import explain
    from dagpod.model.dag import Dag, InvalidDag
    from dagpod.model.pod import PodSettings
    from dagpod.model.workflow import WorkflowSpec
    from dagpod.sdk.loading import SETTINGS_FILE

    try:
        PodSettings.model_validate(compiled.settings.pod)
    except ValidationError as error:
        raise Failure(f"{compiled.root / SETTINGS_FILE}: in [pod]: {explain(error)}") from None
    for dag in list(compiled.dags):
        try:
            Dag(WorkflowSpec.model_validate(dag.spec))
        except (ValidationError, InvalidDag) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            compiled.refuse(dag.problem(f"DAG {dag.dag_id!r}: {cause}"))


def _report(compiled: Compilation, warned_files: set[str], errors_are: str) -> None:
    for problem in compiled.warnings:
        if problem.file in warned_files:
            say(f"{problem.place(compiled.root)}: warning: {problem.message}")
    for problem in compiled.errors:
        say(f"{problem.place(compiled.root)}: {errors_are}: {problem.message}")
