"""What Airflow offers of other libraries under paths of its own."""

from getpass import getuser
from tempfile import TemporaryDirectory

import yaml

__all__ = ["TemporaryDirectory", "getuser", "yaml"]
