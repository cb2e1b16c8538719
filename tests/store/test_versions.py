import gzip
import json

import pytest

from dagpod.model.errors import Refused
from dagpod.store import code, versions
from dagpod.wire import limits
from tests.support.caps import capped
from tests.support.specs import NOW, spec, task


@pytest.fixture
def connection(database):
    with database.begin() as connection:
        yield connection


def add(connection, data, *parts):
    return code.add(connection, "default", data, list(parts), NOW)


def resolve(connection, *tasks, **fields):
    return versions.resolve(connection, "default", "etl", spec(*tasks, **fields))


@capped(128)
def test_a_bundle_is_taken_at_its_limit_and_refused_above(connection):
    parts = [add(connection, bytes([n]) * (limits.BUNDLE_BYTES // 256)) for n in range(256)]
    full = add(connection, b"", *parts)
    assert sum(map(len, code.read(connection, "default", full))) == limits.BUNDLE_BYTES
    with pytest.raises(Refused, match="over the limit of 32 MiB"):
        resolve(connection, task("a"), code={"bundle": add(connection, b"1", *parts), "file": "a.py"})


@capped(32)
def test_chunks_that_name_each_other_many_times_cannot_expand_without_bound(connection):
    digest = add(connection, b"")
    for _ in range(60):
        digest = add(connection, b"", digest, digest)
    with pytest.raises(Refused, match="over the limit"):
        resolve(connection, graph=digest)


@capped(128)
def test_a_graph_is_taken_at_the_limit_of_tasks_and_refused_above(connection):
    def chain(length):
        tasks = [task("t0"), *(task(f"t{n}", f"t{n - 1}") for n in range(1, length))]
        return add(connection, gzip.compress(json.dumps({"tasks": tasks}).encode()))

    assert len(resolve(connection, graph=chain(limits.TASKS_PER_DAG)).tasks) == limits.TASKS_PER_DAG
    with pytest.raises(Refused, match="at most 5000 items"):
        resolve(connection, graph=chain(limits.TASKS_PER_DAG + 1))


@capped(256)
@pytest.mark.parametrize(("count", "complaint"), [(10_000_000, "commas and brackets"), (900_000, "tasks")])
def test_a_small_graph_of_countless_objects_is_refused(connection, count, complaint):
    graph = add(connection, gzip.compress(b'{"tasks":[' + b"{}," * count + b"{}]}"))
    with pytest.raises(Refused, match=complaint):
        resolve(connection, graph=graph)


@capped(256)
def test_a_graph_that_unpacks_to_gigabytes_is_refused(connection):
    with pytest.raises(Refused, match="its graph cannot be read"):
        resolve(connection, graph=add(connection, gzip.compress(b" " * limits.MIB) * 4000))
