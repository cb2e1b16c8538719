"""`python -m dagpod`."""

import sys

from dagpod.cli.main import main

sys.exit(main())
