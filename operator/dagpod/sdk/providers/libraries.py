"""What Airflow offers of other libraries under paths of its own."""

import typing
from functools import cache, cached_property
from getpass import getuser
from tempfile import TemporaryDirectory

import yaml

__all__ = ["TemporaryDirectory", "cache", "cached_property", "getuser", "typing", "yaml"]
