"""Versions of Workflows. Each is named by the digest of its spec and never changes, so it can be cached."""

import gzip
import hashlib
import io
import threading
import zlib
from datetime import datetime

import sqlalchemy as sa
from cachetools import LRUCache, cached
from pydantic import ValidationError

from dagpod.model.base import Json, explain, parse_json
from dagpod.model.dag import Dag, InvalidDag
from dagpod.model.errors import Refused
from dagpod.model.summary import summarize
from dagpod.model.workflow import WorkflowSpec
from dagpod.store import code
from dagpod.store.database import insert
from dagpod.store.tables import workflow_version
from dagpod.wire import limits

_CACHED_TASKS = 20_000


def resolve(connection: sa.Connection, namespace: str, name: str, spec: WorkflowSpec) -> Dag:
    """A Workflow's whole spec, checked. Refused if it is invalid or its code has not arrived."""
    if spec.code:
        code.chunks_of(connection, namespace, spec.code.bundle)
    try:
        if spec.graph:
            with gzip.open(io.BytesIO(b"".join(code.read(connection, namespace, spec.graph)))) as packed:
                graph = parse_json(packed.read(limits.BUNDLE_BYTES))
            spec = WorkflowSpec.model_validate({**spec.model_dump(exclude_unset=True), **graph, "graph": spec.graph})
        return Dag(spec.model_copy(update={"dag_id": spec.dag_id or name}))
    except ValidationError as error:
        raise Refused(explain(error)) from None
    except InvalidDag as error:
        raise Refused(str(error)) from None
    except (OSError, EOFError, ValueError, TypeError, zlib.error) as error:
        raise Refused(f"its graph cannot be read: {error}") from None


def save(connection: sa.Connection, namespace: str, spec: WorkflowSpec, now: datetime) -> str:
    text = spec.model_dump_json(exclude_unset=True)
    digest = hashlib.sha256(f"{namespace}\n{text}".encode()).hexdigest()
    values: Json = {"digest": digest, "namespace": namespace, "spec": text, "bundle": spec.code and spec.code.bundle}
    values |= {"graph": spec.graph, "summary": summarize(spec), "created_at": now}
    connection.execute(insert(connection, workflow_version).on_conflict_do_nothing(), values)
    return digest


@cached(
    LRUCache(_CACHED_TASKS, getsizeof=lambda dag: len(dag.tasks) + 1),
    key=lambda _, digest: digest,
    lock=threading.Lock(),
)
def load(connection: sa.Connection, digest: str) -> Dag:
    text = connection.execute(
        sa.select(workflow_version.c.spec).where(workflow_version.c.digest == digest)
    ).scalar_one()
    return Dag(WorkflowSpec.model_validate_json(text))
