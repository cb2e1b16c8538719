import base64
import gzip
import json
import random

from dagpod.compiler.chunks import pack_code
from dagpod.compiler.manifests import annotation_bytes, workflow_objects
from dagpod.wire import bundle, limits, names
from dagpod.wire.bundle import File

ANNOTATION = 256 * limits.KIB - 1024  # Less room for a namespace and a few annotations of the user's.


def content(digest, objects):
    spec = next(each["spec"] for each in objects if each["metadata"]["name"] == names.chunk_name(digest))
    data, parts = base64.b64decode(spec.get("data", "")), spec.get("parts", [])
    assert names.chunk_digest(data, parts) == digest
    return data + b"".join(content(part, objects) for part in parts)


def many_files():
    noise = random.Random(1)
    files = [File(f"team{n % 7}/dag{n}.py", noise.randbytes(noise.randrange(8000)), n % 5 == 0) for n in range(600)]
    return [
        *files,
        File("model.bin", noise.randbytes(limits.MIB), False),
        File("한글/" + "긴" * 80, bytes(10**6), False),
    ]


def test_files_come_back_from_chunks_that_each_fit_the_annotation():
    digest, objects = pack_code(many_files())
    assert sorted(bundle.files(content(digest, objects))) == sorted(many_files())
    assert max(map(annotation_bytes, objects)) < ANNOTATION


def test_a_small_folder_is_one_object():
    assert len(pack_code([File("a.py", b"1", False), File("b.py", b"2", False)])[1]) == 1


def test_the_order_of_the_files_does_not_matter():
    assert pack_code(many_files()) == pack_code(reversed(many_files()))


def test_changing_adding_or_removing_one_file_rewrites_few_chunks():
    first, *rest = many_files()
    before = pack_code([first, *rest])[1]
    assert len(before) > 20
    for files in ([first._replace(content=b"new"), *rest], [File("a.py", b"new", False), first, *rest], rest):
        assert 2 <= len([each for each in pack_code(files)[1] if each not in before]) <= 3


def reassembled(objects):
    spec = dict(objects[-1]["spec"])
    return json.loads(gzip.decompress(content(spec.pop("graph"), objects))) | spec


def test_a_large_graph_moves_out_of_its_workflow():
    tasks = [{"id": f"t{n}", "bash": {"command": f"echo {n} && cat <a >b" * 9}} for n in range(limits.TASKS_PER_DAG)]
    spec = {"dagId": "Big", "schedule": {"cron": "@daily"}, "tasks": tasks}
    objects = workflow_objects(spec)
    assert max(map(annotation_bytes, objects)) < ANNOTATION
    assert objects[-1]["spec"].keys() == {"dagId", "schedule", "graph"}
    assert reassembled(objects) == spec


def test_a_null_that_kubectl_would_drop_travels_in_a_chunk():
    spec = {"dagId": "a", "params": {"options": {"default": {"limit": None}}}, "tasks": [{"id": "t"}]}
    objects = workflow_objects(spec)
    assert "params" not in objects[-1]["spec"]
    assert reassembled(objects) == spec
