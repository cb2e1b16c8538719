"""`dagpod version`."""

from argparse import Namespace

from dagpod import __version__
from dagpod.cli.options import command


@command()
def version(_: Namespace) -> None:
    """Print the version of this command."""
    print(__version__)
