"""Compiling a DAG folder, or one file of it.

A file compiles whole or not at all, and never affects another, with one exception: when two files
claim one DAG id, neither DAG is emitted, so that a stray copy cannot replace the real one.
"""

import os
import signal
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dagpod.compiler import discovery, importing
from dagpod.compiler.children import Lost, run_each
from dagpod.compiler.chunks import Manifest, pack_code
from dagpod.compiler.folder import Folder, read_folder, too_large
from dagpod.compiler.importing import Inputs, Place, Report
from dagpod.compiler.manifests import workflow_objects
from dagpod.compiler.problems import CompileError, Problem
from dagpod.compiler.settings import Settings, load_settings
from dagpod.wire import limits, names

_IGNORED_BY_GIT = "git ignores this file, so it is left out of the bundle"


@dataclass(frozen=True)
class CompiledDag:
    file: str
    made_at: Place
    spec: dict[str, Any]  # Whole, with its graph in it.

    @property
    def dag_id(self) -> str:
        return str(self.spec["dagId"])

    def problem(self, message: str) -> Problem:
        made_in, line = self.made_at
        return Problem(self.file, line if made_in == self.file else None, message)


@dataclass
class Compilation:
    root: Path  # As it was given, for messages.
    settings: Settings
    inputs: Inputs
    bundle: list[Manifest] = field(default_factory=list)
    dags: list[CompiledDag] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    variables_read: dict[str, list[str]] = field(default_factory=dict)  # By file, also of one that failed.

    def manifests(self) -> list[Manifest]:
        """Each object comes after those that it names."""
        objects = [*self.bundle, *(each for dag in self.dags for each in workflow_objects(dag.spec))]
        unique = {(each["kind"], each["metadata"]["name"]): each for each in objects}
        return list(unique.values()) if self.dags else []

    def refuse(self, problem: Problem) -> None:
        """Fails a whole file."""
        self.errors.append(problem)
        self.dags = [dag for dag in self.dags if dag.file != problem.file]


type Reports = dict[str, Report | Lost]
type Imports = Callable[[list[str], Folder, Compilation], Reports]  # Finds out what each of the files makes.


def import_each(files: list[str], importer: importing.Importer) -> dict[str, Any]:
    importing.preload()
    # The child's own alarm knows the line. This later one is for a child that cannot run it.
    return dict(run_each(files, importer.run, importer.seconds + 2))


def _import_afresh(files: list[str], _: Folder, result: Compilation) -> Reports:
    return import_each(files, importing.Importer(result.root.resolve(), result.settings, result.inputs))


def compile_path(
    path: Path, *, airflow_version: int | None = None, inputs: Inputs | None = None, imports: Imports = _import_afresh
) -> Compilation:
    """`path` is a folder, or a file that is compiled as part of its folder. Raises CompileError."""
    if not path.exists():
        raise CompileError(f"{path}: no such file or folder")
    shown_root = path if path.is_dir() else path.parent
    root = shown_root.resolve()
    settings = load_settings(shown_root)
    settings = replace(settings, airflow_version=airflow_version or settings.airflow_version)
    result = Compilation(shown_root, settings, inputs or Inputs())

    folder = read_folder(root)
    files = _discover(folder, root, result) if path.is_dir() else [_named_file(folder, path)]
    digest, result.bundle = pack_code(folder.files.values())
    if sum(len(chunk["spec"].get("data", "")) for chunk in result.bundle) * 3 // 4 > limits.BUNDLE_BYTES:
        raise too_large(shown_root, {name: len(file.content) for name, file in folder.files.items()})

    reports = imports(files, folder, result)
    for name in files:
        if isinstance(report := reports[name], Lost):
            result.errors.append(Problem(name, None, _why_lost(report, settings)))
        else:
            _take(name, report, digest, folder, result)
    _refuse_duplicates(result)
    return result


def _discover(folder: Folder, root: Path, result: Compilation) -> list[str]:
    found = list(discovery.dag_files(folder.files, result.settings.syntax))
    for name in found:
        if name.endswith(".zip"):
            result.errors.append(Problem(name, None, "zipped DAGs are not supported: unpack the archive here"))
    for name in folder.git_ignored:
        readable = name.endswith(".py") and os.access(root / name, os.R_OK)
        if readable and discovery.might_hold_dag((root / name).read_bytes()):
            result.warnings.append(Problem(name, None, f"{_IGNORED_BY_GIT} and is not compiled"))
    return [name for name in found if name.endswith(".py")]


def _named_file(folder: Folder, path: Path) -> str:
    if path.suffix != ".py":
        hint = ". Give a manifest to `kubectl apply -f`" if path.suffix in (".yaml", ".yml") else ""
        raise CompileError(f"{path}: expected a folder or a .py file{hint}")
    if path.name not in folder.files:
        why = _IGNORED_BY_GIT if path.name in folder.git_ignored else "a bundle never holds such a file"
        raise CompileError(f"{path}: {why}")
    return path.name


def _why_lost(lost: Lost, settings: Settings) -> str:
    if lost.timed_out:
        return importing.timed_out(settings.import_timeout_seconds)
    if lost.exit_code < 0:
        return f"the import crashed with signal {-lost.exit_code} ({signal.strsignal(-lost.exit_code)})"
    return f"the import ended its process, with exit status {lost.exit_code}"


def _take(name: str, report: Report, digest: str, folder: Folder, result: Compilation) -> None:
    result.variables_read[name] = report["variables"]
    if "error" in report:
        (file, line), message = report["error"]
        result.errors.append(Problem(file, line, message))
        return
    result.warnings += [Problem(name, None, message) for message in dict.fromkeys(report["warnings"])]
    for module in report["modules"]:
        if module not in folder.files:
            result.warnings.append(Problem(name, None, f"it imports {module}, which is left out of the bundle"))
    for found in report["dags"]:
        spec = found["spec"] | {"code": {"bundle": digest, "file": name}}
        if result.settings.pod:
            spec["folderPod" if spec.get("pod") else "pod"] = result.settings.pod
        made_in, line = found["place"]
        result.dags.append(CompiledDag(name, (made_in, line), spec))


def _refuse_duplicates(result: Compilation) -> None:
    claims: dict[str, list[CompiledDag]] = defaultdict(list)
    for dag in result.dags:
        claims[names.object_name(dag.dag_id)].append(dag)
    result.dags = []
    for rivals in claims.values():
        # A file that merely imports another's DAG, and changes nothing, does not claim it.
        maker = next((dag for dag in rivals if dag.made_at[0] == dag.file), rivals[0])
        others = [dag for dag in rivals if dag is not maker and not _is_imported(dag, maker)]
        if others:
            first = maker.problem("").place(result.root)
            message = f"the DAG id {others[0].dag_id!r} is also used at {first}. Neither is compiled until one changes"
            result.errors += [other.problem(message) for other in others]
        else:
            result.dags.append(maker)


def _is_imported(dag: CompiledDag, maker: CompiledDag) -> bool:
    def shape(each: CompiledDag) -> object:
        return each.made_at, [(task["id"], task.get("after")) for task in each.spec.get("tasks", [])]

    return dag.file != maker.file == maker.made_at[0] and shape(dag) == shape(maker)
