"""What `import airflow` finds where Airflow is not installed, so that `python my_dag.py` works.

It steps aside for dagpod's own `airflow`: an import returns whatever sys.modules holds when it ends.
"""

import importlib
import sys

from dagpod.sdk import airflow_paths

del sys.modules[__name__]
airflow_paths.install()
importlib.import_module(__name__)
