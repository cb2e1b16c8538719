"""Putting together what reading a file shows and what importing it does. The compiler has the last word on the rest."""

import ast
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dagpod.compiler.checkup import names
from dagpod.compiler.checkup.code import Library, Module, used_definitions
from dagpod.compiler.checkup.findings import Finding, Verdict
from dagpod.compiler.checkup.passing import passed_files
from dagpod.compiler.checkup.stand_ins import Persevering
from dagpod.compiler.children import Answer, Lost, run_each
from dagpod.compiler.compilation import Compilation, Reports, import_each
from dagpod.compiler.folder import Folder
from dagpod.compiler.problems import CompileError, Problem
from dagpod.sdk import loading

_LOOK_UP_SECONDS = 600
_AIRFLOW_COMMAND = re.compile(r"(?:^|[;&|(])\s*(airflow \w+)", re.MULTILINE)


class Checkup:
    """Give `imports` to `compile_path`, and what that returns to `verdicts`."""

    def imports(self, files: list[str], folder: Folder, result: Compilation) -> Reports:
        root, self._library = result.root.resolve(), Library(folder)
        self._code = {name: self._library.imported_by(name) for name in files}
        self._reports: dict[str, Any] = import_each(
            files, Persevering(root, result.settings, result.inputs, self._library)
        )
        modules = {module for modules in self._code.values() for module in modules}
        self._names = _look_up({path for module in modules for path, _ in self._outside(module)}, root)
        self._read = {module: list(self._reading(module)) for module in modules}
        return self._reports

    def verdicts(self, compiled: Compilation) -> list[Verdict]:
        files = {*self._code, *(problem.file for problem in compiled.errors + compiled.warnings)}
        verdicts = (self._verdict(name, compiled) for name in sorted(files))
        # A shared module is imported like a DAG file. Unless that fails, its findings belong to the files that use it.
        shared = {module.name for modules in self._code.values() for module in modules[1:]}
        shared -= {problem.file for problem in compiled.errors}
        shared -= {name for name, report in self._reports.items() if isinstance(report, dict) and report["made_up"]}
        return [each for each in verdicts if each.dags or (each.status != "ready" and each.file not in shared)]

    def _verdict(self, name: str, compiled: Compilation) -> Verdict:
        answer = self._reports.get(name)
        report = answer if isinstance(answer, dict) else {}
        modules, specs = self._code.get(name, []), [found["spec"] for found in report.get("dags", ())]
        read = list(self._of_source(modules))
        met = [Finding(**fields) for fields in report.get("met", ())]
        findings = [*read, *(each for each in met if not any(_repeats(each, other) for other in read))]
        findings += passed_files(modules, _shared_folders([specs, compiled.settings.pod]))
        for problem in compiled.errors:
            if problem.file == name and not any(_explains(each, problem.message) for each in findings):
                findings.append(_stop(problem, made_up=report.get("made_up", False)))
        warnings = (problem.message for problem in compiled.warnings if problem.file == name)
        findings += (Finding("warning", "review", message, file=name) for message in warnings)
        once: dict[tuple[str, str], Finding] = {}
        for each in sorted(findings, key=lambda each: (each.file != name, each.file, each.line or 0)):
            once.setdefault((each.file, each.problem), each)
        return Verdict(name, [spec["dagId"] for spec in specs], list(once.values()))

    def _of_source(self, modules: list[Module]) -> Iterator[Finding]:
        used = used_definitions(modules)
        for module in modules:
            for finding, node in self._read[module]:
                if module.owner(node) in used:
                    yield finding
                elif finding.status != "ready":
                    problem = f"{finding.problem} (in code that this file does not seem to use)"
                    yield replace(finding, status="ready", problem=problem)

    def _outside(self, module: Module) -> Iterator[tuple[str, ast.stmt | ast.expr]]:
        """What a module needs from outside the folder."""
        for use in module.uses:
            if use.path.partition(".")[0] == "airflow":
                wanted = not names.internal(use.path)
            else:
                wanted = use.imported and not getattr(use.node, "level", 0) and not self._library.is_local(use.path)
            if wanted and not module.is_optional(use.node) and (use.imported or use.path not in module.imported):
                yield use.path, use.node

    def _reading(self, module: Module) -> Iterator[tuple[Finding, ast.AST]]:
        found = [(self._names[path], node) for path, node in self._outside(module)]
        found += (
            (names.internal(use.path), use.node)
            for use in module.uses
            if not use.imported and not module.is_optional(use.node)
        )
        for node in module.source.nodes:
            if isinstance(node, ast.keyword) and node.arg == "bash_command":
                texts = (each.value for each in module.source.behind([node.value]) if isinstance(each, ast.Constant))
                for command in (command for text in texts for command in _AIRFLOW_COMMAND.findall(str(text))):
                    fix = "use TriggerDagRunOperator, Variable or the REST API"
                    finding = Finding(
                        "internal", "change", f"`{command}` cannot be run, as there is no Airflow", fix, command
                    )
                    found.append((finding, node.value))
        for each, node in found:
            if each:
                yield replace(each, file=module.name, line=node.lineno), node


def _repeats(met: Finding, read: Finding) -> bool:
    """Reading and importing may each have found it."""
    one_import = met.line == read.line and {met.kind, read.kind} <= {"name", "package", "error"}
    return read.status != "ready" and met.file == read.file and (met.subject == read.subject or one_import)


def _explains(finding: Finding, error: str) -> bool:
    return finding.kind in ("internal", "name") and finding.status == "change" and f"{finding.subject}" in error


def _stop(problem: Problem, *, made_up: bool) -> Finding:
    """The error that ended an import, which a stand-in may have caused."""
    if not made_up:
        return Finding("error", "change", problem.message, file=problem.file, line=problem.line)
    text = f"with stand-ins for what is missing, the import got as far as: {problem.message}"
    return Finding("warning", "review", text, "check again once the rest is fixed", None, problem.file, problem.line)


def _look_up(paths: set[str], root: Path) -> dict[str, Finding | None]:
    def work(_: str, answer: Answer) -> None:
        loading.prepare(root)
        answer({path: (finding := names.look_up(path)) and asdict(finding) for path in sorted(paths)})

    found = dict(run_each(["names"], work, _LOOK_UP_SECONDS))["names"]
    if isinstance(found, Lost):
        raise CompileError("importing the providers that these files use crashed or did not end")
    return {path: fields and Finding(**fields) for path, fields in found.items()}


def _shared_folders(value: Any) -> Iterator[str]:
    """Where specs and Pod settings mount volumes."""
    if isinstance(value, dict):
        if "mountPath" in value:
            yield value["mountPath"]
        if isinstance(value.get("workspace"), dict):
            yield value["workspace"].get("path", "/workspace")
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _shared_folders(each)
