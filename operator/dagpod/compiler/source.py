"""What a file's source says about a value, where the value alone cannot tell.

A string is the same whether it was typed or came from the clock or a secret. A name that is bound twice
anywhere in the file is not a literal: doubt errs on the side of importing the file again in the Pod.
"""

import ast
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from types import CodeType
from typing import Any

from dagpod.sdk.registry import Call

type Position = tuple[int | None, int | None, int | None, int | None]

_known_positions: dict[int, tuple[CodeType, list[Position]]] = {}

CLOCK = frozenset({"now", "today", "utcnow"})
_CHANGERS = {"update", "setdefault", "pop", "popitem", "clear", "append", "extend", "insert", "remove"}


class NotLiteral(Exception):
    pass


class Source:
    def __init__(self, text: bytes) -> None:
        self.text = text
        self.nodes = list(ast.walk(ast.parse(text)))
        self.calls = {(node.end_lineno, node.end_col_offset): node for node in self.nodes if isinstance(node, ast.Call)}
        self.defines_classes = any(isinstance(node, ast.ClassDef) for node in self.nodes)
        # The names and attributes that are assigned to after they were made, or whose contents are changed.
        self.changed = {name for node in self.nodes if (name := _changed_by(node))}
        self._bindings: dict[str, list[ast.AST | None]] = defaultdict(list)
        assigned = {
            target: node.value
            for node in self.nodes
            if isinstance(node, ast.Assign | ast.AnnAssign)
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        }
        for node in self.nodes:
            match node:
                case ast.Name(name, ast.Store() | ast.Del()):
                    self._bindings[name].append(assigned.get(node))
                case ast.FunctionDef(name):
                    self._bindings[name].append(node)
                case ast.arg(name) | ast.alias(_, str(name)) | ast.alias(name) | ast.MatchAs(_, str(name)):
                    self._bindings[name].append(None)

    @functools.cached_property
    def changes_environment(self) -> bool:
        return "environ" in self.changed or any(name_of(node) in ("putenv", "load_dotenv") for node in self.nodes)

    def literal(self, node: ast.AST | None) -> Any:
        """The value of an expression made only of literals and names bound once to them. A Param is its default."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if len(self._bindings[name]) == 1 and name not in self.changed:
                return self.literal(self._bindings[name][0])
            case ast.List(members) | ast.Tuple(members):
                return [self.literal(member) for member in members]
            case ast.Dict(keys, values):
                return {self.literal(key): self.literal(value) for key, value in zip(keys, values, strict=True)}
            case ast.BinOp(left, ast.Add(), right):
                return self.literal(left) + self.literal(right)
            case ast.Call(function, args, keywords) if name_of(function) == "Param":
                return self.literal(next(iter([*args, *(k.value for k in keywords if k.arg == "default")]), None))
        raise NotLiteral

    def behind(
        self, expressions: Iterable[ast.AST], stop: Callable[[ast.AST], bool] = lambda _: False
    ) -> list[ast.AST]:
        """Every node in these expressions, and in what the names in them are bound to, unless `stop` says so."""
        pending = list(expressions)
        found: dict[ast.AST, None] = {}
        while pending:
            for node in ast.walk(pending.pop()):
                if node not in found and isinstance(node, ast.Name):
                    values = filter(None, self._bindings[node.id])
                    pending += (value for value in values if self._sees(node, value) and not stop(value))
                found[node] = None
        return list(found)

    def _sees(self, name: ast.Name, value: ast.AST) -> bool:
        """What a function binds is not seen outside it."""
        return all(name in inside for inside in self._functions if value in inside)

    @functools.cached_property
    def _functions(self) -> list[set[ast.AST]]:
        functions = (node for node in self.nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        return [set(ast.walk(function)) - {function} for function in functions]


@functools.cache
def source_of(filename: str) -> Source:
    """Code that has no file, as from `exec`, has an empty source, in which nothing is a literal."""
    path = Path(filename)
    return Source(path.read_bytes() if path.suffix == ".py" and path.is_file() else b"")


@functools.cache
def comes_from(call: Call, argument: str, names: frozenset[str], key: str | None = None) -> bool:
    """Whether an argument of a call, or one key of it, is made by calling or reading from one of these names."""
    source, written = source_of(call.filename), keywords_of(call)
    bundles = source.behind(written[name] for name in (None, "default_args") if name in written)
    given = [written[argument]] if argument in written else _under(argument, bundles)
    if key is not None:
        given = _under(key, source.behind(given))
    for node in source.behind(given):
        match node:
            case ast.Call(used) | ast.Subscript(used) if name_of(used) in names:
                return True
            case ast.Call(ast.Attribute(owner, "get")) if name_of(owner) in names:
                return True
    return False


def _under(key: str, nodes: Iterable[ast.AST]) -> list[ast.expr]:
    """What is passed by this keyword, or stands under this key in a dict."""
    found = []
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == key:
            found.append(node.value)
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            found += (value for name, value in pairs if isinstance(name, ast.Constant) and name.value == key)
    return found


def keywords_of(call: Call) -> dict[str | None, ast.expr]:
    """The keyword arguments as they are written in a call. The key None stands for `**`, or a call not found."""
    _, end_line, _, end_column = _positions(call.code)[call.offset // 2]
    node = source_of(call.filename).calls.get((end_line, end_column))
    return {keyword.arg: keyword.value for keyword in node.keywords} if node else {None: ast.Constant(None)}


def _positions(code: CodeType) -> list[Position]:
    """Kept by identity, since hashing the code of a long file takes as long as reading it."""
    if id(code) not in _known_positions:
        _known_positions[id(code)] = code, list(code.co_positions())
    return _known_positions[id(code)][1]


def name_of(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def _changed_by(node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(_, name, ast.Store()):
            return name
        case ast.Subscript(container, _, ast.Store() | ast.Del()):
            return name_of(container)
        case ast.Attribute(container, method) if method in _CHANGERS:
            return name_of(container)
    return None
