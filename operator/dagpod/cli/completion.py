"""Shell completion. The shell calls `dagpod complete` with the line so far in COMP_LINE, and gets a word a line."""

import os
import re
import shlex
import signal
from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import suppress

from dagpod.cli import spellings
from dagpod.cli.commands import COMMANDS
from dagpod.cli.main import load
from dagpod.cli.options import Failure, cluster, command, option

_BASH = "complete -o default -C 'dagpod complete --' dagpod"
_SCRIPTS = {
    "bash": _BASH,
    "zsh": f"autoload -U +X bashcompinit && bashcompinit\n{_BASH}",
    "fish": "complete -c dagpod -a '(COMP_LINE=(commandline -cp) dagpod complete)'",
}
_PLAIN = re.compile(r"[\w.:+/@-]+")  # The shell inserts a word unquoted, and others may have chosen a name.
_SECONDS = 3


@command(option("shell", choices=_SCRIPTS))
def completion(args: Namespace) -> None:
    """Print what makes a shell complete commands, options, and the ids of DAGs, tasks and runs.
    For bash, put this in ~/.bashrc: source <(dagpod completion bash)"""
    print(_SCRIPTS[args.shell])


@command(option("from_bash", nargs="*"))
def complete(args: Namespace) -> None:
    """For the shell."""
    signal.alarm(_SECONDS)  # A cluster that does not answer must not hang the prompt.
    line = os.environ.get("COMP_LINE", "")
    with suppress(Failure, ValueError):
        *words, typed = shlex.split(line[: int(os.environ.get("COMP_POINT", len(line)))] + "\0")[1:]
        typed = typed.removesuffix("\0")
        # Bash replaces only what follows a colon, of which a run id has several.
        kept = len(typed) - len(args.from_bash[1]) if len(args.from_bash) > 1 and ":" in typed else 0
        for word in dict.fromkeys(_candidates(words, typed)):
            if word.startswith(typed) and _PLAIN.fullmatch(word):
                print(word[kept:])


def _candidates(words: list[str], typed: str) -> Iterable[str]:
    words = spellings.modern(words)
    start = spellings.start_of_command(words)
    name = next((name for size in (2, 1) if (name := " ".join(words[start : start + size])) in COMMANDS), None)
    if name is None:
        depth = len(words) - start
        listed = [name.split() for name, (_, summary) in sorted(COMMANDS.items()) if summary]
        return [name[depth] for name in listed if depth >= 0 and name[:depth] == words[start:] and len(name) > depth]
    parser = ArgumentParser(conflict_handler="resolve")
    for add in load(COMMANDS[name][0]).options:
        add(parser)
    if typed.startswith("-"):
        shown = [action for action in parser._actions if action.help != SUPPRESS]
        return [flag for action in shown for flag in action.option_strings if flag.startswith("--")]
    cluster(parser)
    wanted, given = _read(parser, words[:start] + words[start + len(name.split()) :])
    if wanted is None:
        return ()
    return map(str, wanted.choices) if wanted.choices else _names(name.split()[0], wanted.dest, given)


def _read(parser: ArgumentParser, words: list[str]) -> tuple[Action | None, Namespace]:
    """The argument that comes next, and the values so far. The parser itself refuses an unfinished line."""
    given = Namespace(namespace=None, context=None, kubeconfig=None, dag_id=None)
    places = (action for action in parser._actions if not action.option_strings)
    waiting = None
    for word in words:
        if waiting is None and word.startswith("-"):
            flag, _, word = word.partition("=")
            waiting = parser._option_string_actions.get(flag)
            waiting = waiting if waiting and waiting.nargs != 0 else None
            if not (word and waiting):
                continue
        if action := waiting or next(places, None):
            setattr(given, action.dest, word)
        waiting = None
    return waiting or next(places, None), given


def _names(group: str, kind: str, given: Namespace) -> Iterable[str]:
    from dagpod.cli.client import connect

    dag = t"/api/v2/dags/{given.dag_id or ''}"
    match group, kind:
        case _, "dag_id" | "flagged":
            return (each["dag_id"] for each in connect(given).items(t"/api/v2/dags", "dags"))
        case _, "task_id" | "task_regex":
            return (each["task_id"] for each in connect(given).get(dag + t"/tasks")["tasks"])
        case _, "run_name":
            runs = connect(given).get(dag + t"/dagRuns", order_by="-logical_date")["dag_runs"]
            return ["latest", *(each["dag_run_id"] for each in runs)]
        case ("variables", "key") | ("pools", "name") | ("connections", "conn_id"):
            field = "connection_id" if kind == "conn_id" else kind
            return (each[field] for each in connect(given).items(t"/api/v2/{group}", group))
    return ()
