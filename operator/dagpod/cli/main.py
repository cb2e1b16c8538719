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
from dagpod.cli.spellings import modern

# What `dagpod[operator]` installs, by the names that are imported.
_EXTRA = {"alembic", "cryptography", "fastapi", "httptools", "kopf", "kubernetes", "prometheus_client", "psycopg2"}
_EXTRA |= {"cachetools", "pydantic", "rich", "sqlalchemy", "starlette", "urllib3", "uvicorn"}


class _Parser(argparse.ArgumentParser):
    """Imports its command, and so learns its arguments, only once it is chosen."""

    def __init__(self, target: str | None = None, **settings: Any) -> None:
        super().__init__(**{**settings, "allow_abbrev": False, "suggest_on_error": True})
        self._target = target

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._target:
            chosen = load(self._target)
            self.description = chosen.run.__doc__
            self.set_defaults(run=chosen.run)
            for add in chosen.options:
                add(self)
            args = [self._dashed(word) for word in args]
        found, unknown = super().parse_known_args(args, namespace)
        if self._target and unknown and not self.get_default("takes_anything"):
            self.error(f"unrecognized arguments: {' '.join(unknown)}")  # With this command's usage, not the root's.
        return found, [] if self._target else unknown

    def _dashed(self, word: str) -> str:
        """Airflow 1.10 wrote `--start_date`."""
        flag, equals, value = word.partition("=")
        dashed = flag.replace("_", "-")
        return dashed + equals + value if dashed in self._option_string_actions else word


def load(target: str) -> Command:
    module, _, name = target.partition(":")
    found: Command = getattr(import_module(f"dagpod.cli.{module}"), name)
    return found


def _parser() -> _Parser:
    root = _Parser(prog="dagpod", description="Runs Airflow DAG files on Kubernetes, one Pod per task instance.")
    root.add_argument("--version", action="version", version=__version__)
    cluster(root)
    levels = {"": root.add_subparsers(title="commands", metavar="COMMAND", required=True)}
    for words, (target, summary) in sorted(COMMANDS.items()):
        group, _, name = words.rpartition(" ")
        if group not in levels:
            parser = levels[""].add_parser(group, description=GROUPS.get(group), **_listed(GROUPS.get(group)))
            cluster(parser)
            levels[group] = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        levels[group].add_parser(name, target=target, **_listed(summary))
    return root


def _listed(summary: str | None) -> dict[str, Any]:
    return {"help": summary} if summary else {}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # What kubectl reads, whatever the locale.
    unset = argparse.Namespace(namespace=None, context=None, kubeconfig=None)
    try:
        args = _parser().parse_args(modern(arguments) or ["--help"], unset)
        status: int | None = args.run(args)
        sys.stdout.flush()
    except Failure as failure:
        return _fail(str(failure))
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        return _fail(f"this command needs {error.name}. In dagpod's repository, run: pip install '.[operator]'")
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As in `dagpod compile | head`. Python would fail again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status or 0


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 1
