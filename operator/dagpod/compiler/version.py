"""Which Airflow a file was written for. The same cron line gives another `ds` in each, so this is never guessed."""

import ast
from pathlib import Path

from dagpod.compiler.source import source_of
from dagpod.sdk import registry
from dagpod.sdk.dag import DAG
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.loading import SETTINGS_FILE, plugins_folder
from dagpod.sdk.registry import Spelling

# Airflow 2.11 can install this package too, so it gives way to any sign of Airflow 2.
_STANDARD_PROVIDER = "airflow.providers.standard."


class AmbiguousVersion(DefinitionError):
    pass


def version_of(dag: DAG, root: Path, *, by_time: bool, only_3_schedules_it: bool) -> int:
    """For a folder that does not say. `by_time`: the versions would run this DAG for different dates."""
    signs = {spelling.version: spelling for spelling in sorted(registry.spellings) if _counts(spelling, root)}
    if 2 in signs and not any(_is_firm_sign_of_3(spelling, root) for spelling in registry.spellings):
        return 2
    if 2 not in signs and (3 in signs or only_3_schedules_it):
        return 3
    if not by_time:
        return 2
    if signs:
        doubt = f"it uses both {signs[2].text} of Airflow 2 and {signs[3].text} of Airflow 3"
    else:
        doubt = "both Airflow 2 and 3 accept it"
    raise AmbiguousVersion(
        f"DAG {dag.dag_id!r} has a time schedule, which gives other logical dates in each version of Airflow, and "
        f"{doubt}. Add the line `airflow_version = 2` (or 3) to {SETTINGS_FILE} in the DAG folder, "
        "or pass --airflow-version"
    )


def _is_firm_sign_of_3(spelling: Spelling, root: Path) -> bool:
    return spelling.version == 3 and not spelling.text.startswith(_STANDARD_PROVIDER) and _counts(spelling, root)


def _counts(spelling: Spelling, root: Path) -> bool:
    """Libraries are written for both versions, and so is an import in a `try` or under a test of the version."""
    path = Path(spelling.filename)
    if "site-packages" in path.parts or not any(map(path.is_relative_to, (root, plugins_folder(root)))):
        return False
    return not any(
        node.lineno <= spelling.lineno <= (node.end_lineno or 0)
        for node in source_of(spelling.filename).nodes
        if isinstance(node, ast.Try | ast.If)
        and any(isinstance(child, ast.Import | ast.ImportFrom) for child in node.body)
    )
