"""The templates that a `container` task may hold. The operator fills them in itself, and it runs no Jinja."""

import re
from datetime import datetime

_TEMPLATE = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")


def run_fields(
    dag_id: str,
    task_id: str,
    run_id: str,
    logical_date: datetime,
    interval: tuple[datetime, datetime],
    try_number: int,
    map_index: int,
) -> dict[str, str]:
    return {
        "ds": f"{logical_date:%Y-%m-%d}",
        "ds_nodash": f"{logical_date:%Y%m%d}",
        "ts": logical_date.isoformat(),
        "ts_nodash": f"{logical_date:%Y%m%dT%H%M%S}",
        "logical_date": str(logical_date),
        "data_interval_start": str(interval[0]),
        "data_interval_end": str(interval[1]),
        "run_id": run_id,
        "dag.dag_id": dag_id,
        "task.task_id": task_id,
        "ti.try_number": str(try_number),
        "ti.map_index": str(map_index),
    }


def fill(text: str, fields: dict[str, str]) -> str:
    return _TEMPLATE.sub(lambda match: fields.get(match[1], match[0]), text)


def problem(text: str) -> str | None:
    """Why a container task cannot hold this text, if it cannot."""
    known = run_fields("", "", "", datetime.min, (datetime.min, datetime.min), 0, 0)
    if other := re.search(r"\{\{.{0,60}|\{%.{0,60}", fill(text, known)):
        return f"a container task cannot hold the template {other[0]!r}; it can hold only {', '.join(known)}"
    return None
