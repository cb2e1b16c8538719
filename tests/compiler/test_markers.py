import pytest

from tests.support.dag_files import spec_of


@pytest.mark.parametrize(
    ("date", "when"),
    [
        (None, {}),
        ("{{ (logical_date + macros.timedelta(days=1)).isoformat() }}", {"offsetSeconds": 86_400}),
        ("{{ execution_date.subtract(hours=2) }}", {"offsetSeconds": -7_200}),
        ("2024-05-01T09:00:00+09:00", {"logicalDate": "2024-05-01T00:00:00Z"}),
        ("{{ logical_date.add(months=1) }}", None),
        ("{{ logical_date.start_of('day') }}", None),
        ("{{ params.date }}", None),
    ],
)
def test_a_marker_names_its_target_or_says_that_it_cannot(date, when):
    source = f"""
        from airflow.sensors.external_task import ExternalTaskMarker
        with DAG("d", schedule=None):
            ExternalTaskMarker(task_id="m", external_dag_id="child", external_task_id="t", logical_date={date!r})
    """
    warnings = []
    [marker] = spec_of(source, warn=warnings.append)["tasks"]
    assert marker.get("clears") == (None if when is None else {"dag": "child", "task": "t", **when})
    assert any("will not follow" in text for text in warnings) == (when is None)
