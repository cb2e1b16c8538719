"""What a newcomer copies first: the files in dags/, and the DAGs and Workflows in the manual."""

import re
from pathlib import Path

import pytest
import yaml

from dagpod.model.dag import Dag
from dagpod.model.workflow import WorkflowSpec
from tests.command import dagpod, write

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("dag_id", sorted(path.stem for path in ROOT.glob("dags/*.py")))
def test_each_example_runs(dag_id):
    result = dagpod("dags", "test", dag_id, cwd=ROOT)
    assert result.status == 0, result.stderr


def test_the_dags_in_the_manual_compile(tmp_path):
    files = {f"{number}.py": text for number, text in enumerate(blocks("writing-dags.md", "python"))}
    result = dagpod("compile", write(tmp_path, files), "-o", "json")
    assert (result.status, result.stderr) == (0, "")
    assert [each["kind"] for each in result.json()["items"]].count("Workflow") == len(files)


@pytest.mark.parametrize(
    "text", [(ROOT / "dags/by-hand.yaml").read_text(), blocks("resources.md", "yaml")[0]], ids=["dags", "manual"]
)
def test_a_workflow_written_by_hand_is_valid(text):
    assert Dag(WorkflowSpec.model_validate(yaml.safe_load(text)["spec"])).tasks
