"""Each recorded DAG, run by the `dagpod` command once for every Airflow version that accepts it."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from tests.command import dagpod, write

ANSWERS = Path(__file__).parent / "answers"


def cases(outcome):
    for path in sorted((ANSWERS / "expected").glob("*.json")):
        case = json.loads(path.read_text())
        other = case["other_version"]
        results = {case["airflow"][0]: case["expected"], other["airflow"][0]: other.get("result", case["expected"])}
        accepted = {version: result for version, result in results.items() if result["outcome"] != "rejected"}
        for version, result in (accepted or results).items():
            if result["outcome"] == outcome and version != case.get("not_followed"):
                other_result = results["2" if version == "3" else "3"]
                yield pytest.param(
                    case | {"version": version, "other": other_result}, result, id=f"{path.stem}@{version}"
                )


def flags(case, folder):
    write(
        folder / "dags",
        {name: (ANSWERS / "dags" / name).read_bytes() for name in (case["file"], *case["support_files"])},
    )
    write(folder, {f"{kind}.json": json.dumps(case["input"][kind]) for kind in ("variables", "connections")})
    files = ["--variables", folder / "variables.json", "--connections", folder / "connections.json"]
    return ["--airflow-version", case["version"], "-o", "json", *files]


def run(case, folder):
    given = case["input"]
    where = ["-S", folder / "dags", "-c", json.dumps(given["conf"])]
    return dagpod("dags", "test", case["dag_id"], given["logical_date"], *where, *flags(case, folder))


def instances(result):
    return {(each["task_id"], each["map_index"]): each for each in result.get("task_instances", [])}


@pytest.mark.parametrize(("case", "expected"), list(cases("rejected")))
def test_a_file_that_both_versions_reject_is_refused_at_its_line(case, expected, tmp_path):
    result = dagpod("compile", tmp_path / "dags", *flags(case, tmp_path))
    assert result.status == 1, expected["message"]
    assert result.stderr.partition(f"{case['file']}:")[2][:1].isdigit(), result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(("case", "expected"), list(cases("trigger_rejected")))
def test_a_conf_that_airflow_rejects_is_refused_by_name(case, expected, tmp_path):
    result = run(case, tmp_path)
    assert result.status == 1
    assert expected["message"].partition("param ")[2].partition(":")[0] in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(("case", "expected"), list(cases("ran")))
def test_a_run_ends_as_it_does_in_airflow(case, expected, tmp_path):
    result = run(case, tmp_path)
    print(result.stderr)
    got = result.json()
    assert got["run_id"] == expected["run_id"]
    for key in ("data_interval_start", "data_interval_end"):
        assert datetime.fromisoformat(got[key]) == datetime.fromisoformat(expected[key])
    ours = case.get("not_followed_tasks", {}).get(case["version"], ())
    have, want = ({key: each for key, each in instances(one).items() if key[0] not in ours} for one in (got, expected))
    assert {key: (each["state"], max(each["try_number"], 1)) for key, each in have.items()} == {
        key: (each["state"], max(each["tries"], 1)) for key, each in want.items()
    }
    for key, each in want.items():
        # Where only one version pushes a value, pushing it is right for both.
        optional = instances(case["other"]).get(key, each)["xcom"].keys() - each["xcom"].keys()
        assert have[key]["xcom"].keys() - optional == each["xcom"].keys(), key
        plain = {name: value for name, value in each["xcom"].items() if '"$type"' not in json.dumps(value)}
        assert {name: have[key]["xcom"][name] for name in plain} == plain, key
    assert got["state"] == expected["run_state"]
    assert (result.status == 0) == (expected["run_state"] == "success")
    assert got["variables"] == expected["variables_after"]
