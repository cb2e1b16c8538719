"""Tasks that seem to hand each other files, which worked on a shared disk and does not between Pods.

It goes by the paths that are spelt out in the source, so it can both miss a case and see one that is not there.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dagpod.compiler.checkup.code import Module
from dagpod.compiler.checkup.findings import Finding
from dagpod.compiler.source import name_of

type _Code = list[tuple[Module, ast.AST]]

_SUFFIXES = "csv|tsv|jsonl?|parquet|txt|pkl|pickle|xlsx?|xml|zip|gz|avro|db|joblib|npy|html"
_PATH = rf"/(?:tmp|opt|home|data|var|mnt|usr/local/airflow|root|srv)/[\w./-]*|[\w./-]*\w\.(?:{_SUFFIXES})\b"
_PATHS = re.compile(rf"(?<![\w:/.-])(?:{_PATH})")
_SHELL_WRITES = re.compile(rf"(?:>|\s-[oO]\s|\btouch\s|\btee\s|\b(?:cp|mv)\s+\S+\s)\s*['\"]?({_PATH})")
_WRITERS = re.compile(
    r"to_(csv|json|parquet|pickle|excel|feather)|write_(csv|parquet|table)|savefig|urlretrieve|download_file"
)
_FIX = "give the DAG workspace=True and keep the file under /workspace, or pass it through object storage"


@dataclass
class _Task:
    name: str
    line: int
    written: set[str]
    mentioned: set[str]
    hands_on_path: bool


def passed_files(modules: list[Module], shared: Iterable[str]) -> Iterator[Finding]:
    """`modules` starts with the DAG file. `shared` are the folders where its tasks do have a common volume."""
    tasks = list(_tasks(modules))
    folders = tuple(f"{folder.rstrip('/')}/" for folder in shared)
    for task in tasks:
        written = sorted(path for path in task.written if not path.startswith(folders))
        problems = {
            path: f"{task.name} seems to write {path} for {', '.join(readers)}"
            for path in written
            if (readers := [other.name for other in tasks if path in other.mentioned - other.written])
        }
        if task.hands_on_path and not problems and len(tasks) > 1 and (written or not folders):
            problems = {task.name: f"{task.name} seems to write a file and to pass on its path"}
        for subject, problem in problems.items():
            yield Finding(
                "files", "review", f"{problem}, but tasks share no disk", _FIX, subject, modules[0].name, task.line
            )


def _tasks(modules: list[Module]) -> Iterator[_Task]:
    for home in modules[:1]:
        for node in home.source.nodes:
            if isinstance(node, ast.FunctionDef) and any(
                re.match(r"task\b", ast.unparse(each)) for each in node.decorator_list
            ):
                yield _task(node.name, node.lineno, modules, list(node.body), [])
            elif isinstance(node, ast.Call) and not isinstance(home.parents[node], ast.FunctionDef):
                given = {each.arg: each.value for each in node.keywords if each.arg not in ("dag", "task_group")}
                if task_id := given.pop("task_id", None):
                    arguments: list[ast.AST] = [value for name, value in given.items() if name != "python_callable"]
                    yield _task(ast.unparse(task_id).strip("'"), node.lineno, modules, list(given.values()), arguments)


def _task(name: str, line: int, modules: list[Module], roots: list[ast.AST], arguments: list[ast.AST]) -> _Task:
    home = modules[0]
    code = _behind(home, roots)
    called = {name_of(node) for _, node in code}
    for module in modules[1:]:
        code += _behind(module, [each for each in module.definitions if each.name in called])
    written = {path for text in _texts(code) for path in _SHELL_WRITES.findall(text)}
    hands_on_path = False
    for module, node in code:
        if target := _written_by(node):
            own = _behind(module, [target])
            written |= _paths(own) or _paths(_behind(home, arguments))  # The path may be a parameter.
            is_remote = any("://" in text for text in _texts(own)) or any(
                name_of(each) in ("StringIO", "BytesIO") for _, each in own
            )
            hands_on_path |= not is_remote and isinstance(target, ast.Name) and _is_handed_on(module, target)
    return _Task(name, line, written, _paths(code), hands_on_path)


def _behind(module: Module, roots: list[ast.AST]) -> _Code:
    return [(module, node) for node in module.source.behind(roots, stop=_is_other_task)]


def _is_other_task(node: ast.AST) -> bool:
    if isinstance(node, ast.FunctionDef):
        return bool(node.decorator_list)
    return isinstance(node, ast.Call) and any(each.arg == "task_id" for each in node.keywords)


def _written_by(node: ast.AST) -> ast.expr | None:
    """The expression that names the file."""
    match node:
        case ast.Call(ast.Name("open"), [path, *rest], keywords):
            modes = [*rest[:1], *(each.value for each in keywords if each.arg == "mode")]
            return (
                path
                if any(isinstance(mode, ast.Constant) and set(str(mode.value)) & set("wax") for mode in modes)
                else None
            )
        case ast.Call(ast.Attribute(path, "write_text" | "write_bytes")):
            return path
        case ast.Call(function, [*_, path]) if _WRITERS.fullmatch(name_of(function) or ""):
            return path
    return None


def _is_handed_on(module: Module, path: ast.Name) -> bool:
    function = next((parent for parent, _ in module.above(path) if isinstance(parent, ast.FunctionDef)), None)
    for node in ast.walk(function) if function else ():
        match node:
            case ast.Return(ast.Name(name) | ast.Call(ast.Name("str"), [ast.Name(name)])) if name == path.id:
                return True
            case ast.Call(ast.Attribute(_, "xcom_push")) if any(name_of(each) == path.id for each in ast.walk(node)):
                return True
    return False


def _texts(code: _Code) -> list[str]:
    constants = ((module, node) for module, node in code if isinstance(node, ast.Constant))
    return [
        node.value
        for module, node in constants
        if isinstance(node.value, str) and not isinstance(module.parents[node], ast.Expr)
    ]


def _paths(code: _Code) -> set[str]:
    return {path for text in _texts(code) for path in _PATHS.findall(text)}
