"""What dagpod's command line and UI need, and Airflow's API lacks."""

from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import AwareDatetime

from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.instance import UNMAPPED
from dagpod.server.auth import Visitor
from dagpod.server.operations import connections, dags, instances, logs, pools, records, runs, variables, why
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, Integer
from dagpod.server.rest.v2 import admin, shapes
from dagpod.server.rest.v2.instances import ONE
from dagpod.server.rest.v2.shapes import pick
from dagpod.wire import limits

router = routing.router("/api/dagpod")


class Unpausing(Body):
    skip_past: bool = False
    after: AwareDatetime | None = None


class WholeConnection(admin.ConnectionFields):
    """Either a URI or the fields, as Airflow exports them."""

    uri: str | None = None
    extra: Any = None


@router.get("/whoami")
def whoami(visit: Visitor) -> Json:
    return {
        "user": visit.user.name,
        "groups": visit.user.groups,
        "namespace": visit.namespace,
        "namespaces": records.namespaces(visit),
    }


@router.get("/settings")
def get_settings(visit: Visitor) -> Json:
    return records.settings(visit)


@router.get("/dags/{dag_id}/why")
def get_why(
    visit: Visitor, dag_id: str, run_id: str | None = None, task_id: str | None = None, map_index: Integer | None = None
) -> Json:
    answer = why.explain(visit, dag_id, run_id, task_id, map_index)
    found, instance = answer.why, answer.why.instance
    return {
        "sentence": f"{found.sentence.rstrip('.')}.",
        "next_step": found.next_step and f"{found.next_step}.",
        "reason": found.reason,
        "task_id": instance and instance.task_id,
        "map_index": instance and instance.map_index,
        **pick(answer, "dag_id run_id log_tail"),
    }


@router.post("/dags/{dag_id}/unpause")
def unpause(visit: Visitor, dag_id: str, body: Unpausing) -> Json:
    return shapes.dag(dags.unpause(visit, dag_id, skip_past=body.skip_past, after=body.after))


@router.get("/dags/{dag_id}/next")
def get_next_runs(
    visit: Visitor, dag_id: str, count: Annotated[int, Query(ge=1, le=routing.MOST_PER_PAGE)] = 1
) -> Json:
    return {
        "runs": [
            pick(tick, "run_id logical_date run_after")
            | {"data_interval_start": tick.interval.start, "data_interval_end": tick.interval.end}
            for tick in dags.upcoming(visit, dag_id, count)
        ]
    }


@router.post("/dags/{dag_id}/dagRuns/{run_id}/cancel")
def cancel_run(visit: Visitor, dag_id: str, run_id: str) -> Json:
    return shapes.run(runs.cancel(visit, dag_id, run_id))


@router.get(f"/dags/{{dag_id}}{ONE}/log")
def get_log_bytes(
    visit: Visitor,
    dag_id: str,
    run_id: str,
    task_id: str,
    map_index: Integer = UNMAPPED,
    try_number: Integer | None = None,
    offset: Annotated[int, Query(description="A negative one counts from the end")] = 0,
    limit: Annotated[int, Query(ge=0, le=8 * limits.MIB)] = limits.MIB,
) -> Response:
    log = logs.of(visit, instances.get(visit, dag_id, run_id, task_id, map_index), try_number)
    start = min(offset, log.size) if offset >= 0 else max(log.size + offset, 0)
    end = min(start + limit, log.size)
    facts = {"Start": start, "End": end, "Size": log.size, "Try": log.try_number, "Tries": log.instance.try_number}
    headers = {f"X-Log-{name}": str(value).lower() for name, value in (facts | {"Complete": log.complete}).items()}
    headers["X-Task-State"] = log.instance.state or "none"
    return Response(log.read(visit.connection, start, end), headers=headers, media_type="application/octet-stream")


@router.get(f"/dags/{{dag_id}}{ONE}/pod")
def get_pod(
    visit: Visitor,
    dag_id: str,
    run_id: str,
    task_id: str,
    map_index: Integer = UNMAPPED,
    try_number: Integer | None = None,
) -> Json:
    name, pod, events = instances.pod(visit, instances.get(visit, dag_id, run_id, task_id, map_index), try_number)
    return {
        "name": name,
        "pod": pod and _pod(pod),
        "events": sorted(map(_event, events), key=lambda event: event["time"] or ""),
    }


@router.get("/variables")
def export_variables(visit: Visitor, key: str | None = None) -> Json:
    """Unmasked."""
    return variables.export(visit) if key is None else {key: variables.get(visit, key).value}


@router.put("/variables/{key:path}")
def put_variable(visit: Visitor, key: str, body: admin.VariableValue) -> Json:
    return admin.variable(variables.put(visit, key, body.text(), body.description))


@router.get("/connections")
def export_connections(visit: Visitor, connection_id: str | None = None) -> Json:
    """With their passwords."""
    return dict(connections.export(visit) if connection_id is None else [connections.get(visit, connection_id)])


@router.put("/connections/{connection_id:path}")
def put_connection(visit: Visitor, connection_id: str, body: WholeConnection) -> Json:
    fields = body.model_dump(by_alias=True, exclude_none=True)
    if uri := fields.pop("uri", None):
        if parts := fields.keys() - {"description"}:
            raise Refused(f"give a Connection either a uri or its parts, but this has both a uri and {min(parts)}")
        fields = connections.read(uri) | fields
    return admin.connection(connections.put(visit, connection_id, fields))


@router.put("/pools/{name:path}")
def put_pool(visit: Visitor, name: str, body: admin.PoolSize) -> Json:
    return admin.pool(pools.put(visit, name, body.slots, body.description))


def _pod(pod: Json) -> Json:
    status = pod.get("status", {})
    states = {each["name"]: each.get("state") for each in status.get("containerStatuses", ())}
    return {
        **{name: status.get(name) for name in ("phase", "reason", "message")},
        "node": pod["spec"].get("nodeName"),
        "containers": [
            {
                "name": each["name"],
                "image": each["image"],
                "resources": each.get("resources", {}),
                "state": states.get(each["name"]),
            }
            for each in pod["spec"]["containers"]
        ],
    }


def _event(event: Json) -> Json:
    time = event.get("lastTimestamp") or event.get("eventTime")
    return {name: event.get(name) for name in ("type", "reason", "message")} | {
        "time": time,
        "count": event.get("count") or 1,
    }
