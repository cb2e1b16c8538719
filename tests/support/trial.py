"""One run of a DAG file by `dagpod dags test`, for many tests to look at."""

from dataclasses import dataclass
from textwrap import dedent

from tests.command import dagpod, write

LOGICAL_DATE = "2024-03-15T10:30:00+00:00"  # A Friday.


@dataclass
class Trial:
    instances: dict
    variables: dict
    log: str

    def __getitem__(self, task_id):
        return self.instances[task_id]

    def state(self, task_id):
        return self[task_id]["state"]

    def value(self, task_id):
        assert self.state(task_id) == "success", self[task_id]
        return self[task_id]["xcom"].get("return_value")


def trial(folder, source, *options, version=2, files=None, env=None):
    """Runs the DAG named `trial`. A mapped instance is found under (task id, index)."""
    write(folder, {"dags/trial.py": dedent(source), **(files or {})})
    arguments = ("trial", LOGICAL_DATE, "-S", "dags", "--airflow-version", version, "-o", "json", *options)
    result = dagpod("dags", "test", *arguments, cwd=folder, env=env)
    run = result.json()
    instances = {
        each["task_id"] if each["map_index"] < 0 else (each["task_id"], each["map_index"]): each
        for each in run["task_instances"]
    }
    return Trial(instances, run["variables"], result.stderr)
