"""The tasks and edges of each recorded DAG, against those that Airflow made of the same file."""

import json
from pathlib import Path

import pytest

from tests.support.dag_files import checked, specs_of

ANSWERS = Path(__file__).parents[1] / "conformance" / "answers"


def cases():
    for path in sorted((ANSWERS / "expected").glob("*.json")):
        case = json.loads(path.read_text())
        other = case["other_version"]
        results = {case["airflow"]: case["expected"], other["airflow"]: other.get("result", case["expected"])}
        for version, result in results.items():
            if result["outcome"] != "rejected":
                yield pytest.param(case, int(version[0]), result, id=f"{path.stem}@{version[0]}")


@pytest.mark.parametrize(("case", "version", "expected"), list(cases()))
def test_a_file_has_the_dags_tasks_and_edges_that_airflow_finds(case, version, expected):
    specs = specs_of(ANSWERS / "dags" / case["file"], version=version, variables=case["input"]["variables"])
    dags = {spec["dagId"]: checked(spec) for spec in specs}
    tasks = dags[case["dag_id"]].tasks
    assert sorted(dags) == sorted(expected["dag_ids"])
    assert sorted(tasks) == sorted(expected["tasks"])
    ours = case.get("not_followed_edges", {}).get(str(version), [])
    edges = [[above, task.id] for task in tasks.values() for above in task.after]
    assert sorted(edges) == sorted(expected["edges"] + ours)
