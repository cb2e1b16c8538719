"""The entry point: finds the command, and turns a user's mistake into one line and an exit status."""

import argparse
import io
import os
import sys
from importlib import import_module
from typing import Any

from dagpod import __version__
from dagpod.cli.commands import COMMANDS, GROUPS
from dagpod.cli.options import Command, Failure, cluster

# What `dagpod[operator]` installs, by the names that are imported.
_EXTRA = {"alembic", "fastapi", "httptools", "kopf", "kubernetes", "prometheus_client", "psycopg2"}
_EXTRA |= {"pydantic", "rich", "sqlalchemy", "starlette", "urllib3", "uvicorn"}


class _Parser(argparse.ArgumentParser):
    """Imports its command, and so learns its arguments, only once it is chosen."""

    def __init__(self, target: str | None = None, **settings: Any) -> None:
        super().__init__(**{**settings, "allow_abbrev": False, "suggest_on_error": True})
        self._target = target

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._target:
            module, _, name = self._target.partition(":")
            chosen: Command = getattr(import_module(f"dagpod.cli.{module}"), name)
            self.description = chosen.run.__doc__
            self.set_defaults(run=chosen.run)
            for add in chosen.options:
                add(self)
        return super().parse_known_args(args, namespace)


def _parser() -> _Parser:
    root = _Parser(prog="dagpod", description="Runs Airflow DAG files on Kubernetes, one Pod per task instance.")
    root.add_argument("--version", action="version", version=__version__)
    cluster(root)
    levels = {"": root.add_subparsers(title="commands", metavar="COMMAND", required=True)}
    for words, (target, summary) in sorted(COMMANDS.items()):
        group, _, name = words.rpartition(" ")
        if group not in levels:
            parser = levels[""].add_parser(group, help=GROUPS[group], description=GROUPS[group])
            levels[group] = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        listed: dict[str, Any] = {"help": summary} if summary else {}
        levels[group].add_parser(name, target=target, **listed)
    return root


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # What kubectl reads, whatever the locale.
    unset = argparse.Namespace(namespace=None, context=None, kubeconfig=None)
    try:
        args = _parser().parse_args(arguments or ["--help"], unset)
        status: int | None = args.run(args)
        sys.stdout.flush()
    except Failure as failure:
        return _fail(str(failure))
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        return _fail(f"this command needs {error.name}, which comes with: pip install 'dagpod[operator]'")
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As in `dagpod compile | head`. Python would fail again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status or 0


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 1
