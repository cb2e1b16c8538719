import pytest

from dagpod.kube.waiting import may_wait
from dagpod.model.pod import PodSettings
from tests.support.specs import dag, task


@pytest.mark.parametrize(
    ("of_workflow", "of_task", "expected"),
    [
        ({"image": "team/tasks", "envFrom": [{"secretRef": {"name": "keys"}}]}, {}, True),
        ({}, {"resources": {"requests": {"cpu": "500m"}, "limits": {"cpu": "4"}}}, True),
        ({}, {"resources": {"limits": {"memory": "8Gi"}}}, False),
        ({}, {"resources": {"limits": {"nvidia.com/gpu": 1}}}, False),
        ({}, {"image": "built/upstream"}, False),
        ({}, {"envFrom": [{"secretRef": {"name": "made-upstream"}}]}, False),
        ({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}, {}, False),
        ({"initContainers": [{"name": "fetch", "image": "tool"}]}, {}, False),
    ],
)
def test_only_a_small_plain_pod_is_started_ahead(of_workflow, of_task, expected):
    graph = dag(task("a", pod=of_task), pod=of_workflow)
    assert may_wait(PodSettings(), graph.spec, graph.tasks["a"]) is expected
