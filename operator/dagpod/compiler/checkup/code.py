"""The code that a DAG file brings with it: its own, and that of the folder's modules which it imports. Nothing is run.

A shared module's function or class counts as used once used code mentions its name, whatever it is an attribute of.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import PurePosixPath
from sys import stdlib_module_names

from dagpod.compiler.folder import Folder
from dagpod.compiler.source import Source, name_of

type Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_ELSEWHERE = ("virtualenv", "external_python", "externalpython", "docker", "kubernetes")


@dataclass(frozen=True)
class Use:
    """An import or, with `imported` unset, a mention of something that was imported."""

    path: str  # Dotted, and absolute.
    node: ast.stmt | ast.expr
    imported: bool


class Module:
    def __init__(self, name: str, source: Source) -> None:
        self.name, self.source = name, source
        self.parents = {child: node for node in source.nodes for child in ast.iter_child_nodes(node)}
        kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
        self.definitions = [node for node in ast.iter_child_nodes(source.nodes[0]) if isinstance(node, kinds)]

    def above(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node that holds this one, from the inside out, with its child on the way there."""
        while parent := self.parents.get(node):
            yield parent, node
            node = parent

    def owner(self, node: ast.AST) -> Definition | None:
        return next((each for each in self.definitions if _spans(each, getattr(node, "lineno", 0))), None)

    @cached_property
    def mentions(self) -> dict[Definition | None, set[str]]:
        """The names in each definition, and in the rest of the module."""
        found: dict[Definition | None, set[str]] = {each: set() for each in (None, *self.definitions)}
        for node in self.source.nodes:
            if name := name_of(node):
                found[self.owner(node)] |= {name, self._aliases.get(name, name).rpartition(".")[2]}
        return found

    @cached_property
    def uses(self) -> list[Use]:
        found = [Use(path, node, True) for node, _, path in self._imports]
        for node in self.source.nodes:
            if isinstance(node, ast.Name) and node.id in self._aliases and not self._is_annotation(node):
                path = self._aliases[node.id]
                for parent, _ in self.above(node):
                    if not isinstance(parent, ast.Attribute):
                        break
                    path += f".{parent.attr}"
                found.append(Use(path, node, False))
        return found

    @cached_property
    def imported(self) -> set[str]:
        return {path for _, _, path in self._imports}

    def is_optional(self, node: ast.AST) -> bool:
        """Whether it may never run, runs in another Python, or stands where the file expects a failure."""
        above = list(self.above(node))
        in_function = any(isinstance(parent, _FUNCTIONS) for parent, _ in above)
        return self.catches(node, "ImportError", "ModuleNotFoundError", "AttributeError") or any(
            (isinstance(parent, ast.If) and (not in_function or "TYPE_CHECKING" in ast.unparse(parent.test)))
            or (isinstance(parent, ast.ExceptHandler) and not in_function)
            or (isinstance(parent, ast.FunctionDef) and parent.name in self._run_elsewhere)
            for parent, _ in above
        )

    def catches(self, node: ast.AST, *errors: str) -> bool:
        """In a function, `except Exception` is for reporting an error, and not a way to do without something."""
        above = list(self.above(node))
        if not any(isinstance(parent, _FUNCTIONS) for parent, _ in above):
            errors += ("Exception", "BaseException")
        return any(
            not handler.type or any(name_of(each) in errors for each in ast.walk(handler.type))
            for parent, child in above
            if isinstance(parent, ast.Try) and child in parent.body
            for handler in parent.handlers
            if not isinstance(handler.body[-1], ast.Raise)
        )

    def catches_at(self, line: int, *errors: str) -> bool:
        statements = (node for node in self.source.nodes if isinstance(node, ast.stmt) and _spans(node, line))
        return any(self.catches(node, *errors, "Exception") for node in statements)

    def _is_annotation(self, node: ast.AST) -> bool:
        fields = ("annotation", "returns")
        return any(getattr(parent, name, None) is child for parent, child in self.above(node) for name in fields)

    @cached_property
    def _imports(self) -> list[tuple[ast.stmt, str, str]]:
        """Each with the name that it binds and what it imports."""
        found: list[tuple[ast.stmt, str, str]] = []
        for node in self.source.nodes:
            if isinstance(node, ast.Import):
                found += ((node, alias.asname or "", alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = PurePosixPath(self.name).parts[: -node.level] if node.level else ()
                for alias in node.names:
                    parts = filter(None, (*package, node.module, alias.name.strip("*")))
                    found.append((node, alias.asname or alias.name, ".".join(parts)))
        return found

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """A name that is imported in two ways, as for two versions of Airflow, stands for neither."""
        pairs = {(bound, path) if bound else (path.partition(".")[0],) * 2 for _, bound, path in self._imports}
        names = [bound for bound, _ in pairs]
        return {bound: path for bound, path in pairs if names.count(bound) == 1}

    @cached_property
    def _run_elsewhere(self) -> set[str | None]:
        def is_elsewhere(node: ast.expr) -> bool:
            text = ast.unparse(node.func if isinstance(node, ast.Call) else node).lower()
            return any(word in text for word in _ELSEWHERE)

        found: set[str | None] = set()
        for node in self.source.nodes:
            if isinstance(node, ast.FunctionDef) and any(map(is_elsewhere, node.decorator_list)):
                found.add(node.name)
            elif isinstance(node, ast.keyword) and node.arg == "python_callable":
                call = self.parents[node]
                found |= {name_of(node.value)} if isinstance(call, ast.Call) and is_elsewhere(call) else set()
        return found


class Library:
    """The folder's modules, each parsed once."""

    def __init__(self, folder: Folder) -> None:
        self._files = folder.files
        self._parsed: dict[str, Module | None] = {}
        # A file may put any folder on sys.path, so each ending of a path is a way to import it.
        self._by_path: dict[str, list[str]] = {}
        for name in sorted(folder.files, key=lambda name: (name.count("/"), name)):
            if name.endswith(".py"):
                parts = name.removesuffix(".py").removesuffix("/__init__").split("/")
                for start in range(len(parts)):
                    self._by_path.setdefault(".".join(parts[start:]), []).append(name)
        self._tops = {path.partition(".")[0] for path in self._by_path}

    def module(self, name: str) -> Module | None:
        """None for one that is not Python, which importing it reports."""
        if name not in self._parsed:
            try:
                self._parsed[name] = Module(name, Source(self._files[name].content)) if name in self._files else None
            except SyntaxError, ValueError, RecursionError:
                self._parsed[name] = None
        return self._parsed[name]

    def is_local(self, path: str) -> bool:
        """As at import, the folder never hides what is installed."""
        top = path.partition(".")[0]
        return top in self._tops and top not in ("airflow", *stdlib_module_names) and not PathFinder.find_spec(top)

    def imported_by(self, name: str) -> list[Module]:
        """A file itself, and then all that it imports from the folder, however indirectly."""
        found = list(filter(None, [self.module(name)]))
        for module in found:
            for use in module.uses:
                parts = use.path.split(".") if use.imported and self.is_local(use.path) else []
                for end in range(len(parts)):
                    choices = self._by_path.get(".".join(parts[: end + 1]))
                    if choices and (other := self.module(choices[0])) and other not in found:
                        found.append(other)
        return found


def used_definitions(modules: list[Module]) -> set[Definition | None]:
    """The first module is the DAG file, all of which is used. So is each module's top level, which is None here."""
    used: set[Definition | None] = {None, *(each for module in modules[:1] for each in module.definitions)}
    while True:
        names = {name for module in modules for each in used & module.mentions.keys() for name in module.mentions[each]}
        if not (more := {each for module in modules for each in module.definitions if each.name in names} - used):
            return used
        used |= more


def _spans(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or 0)
