import json

import pytest

from dagpod.sdk.exceptions import AirflowException
from dagpod.sdk.runtime import serde, templates
from dagpod.sdk.runtime.storage import ObjectStoragePath


def test_files_are_written_listed_and_moved_between_stores(tmp_path):
    source, target = ObjectStoragePath(f"memory://{tmp_path.name}/in"), ObjectStoragePath(f"file://{tmp_path}/out")
    (source / "deep" / "a.txt").write_text("alpha")
    source.move(target, recursive=True)
    assert not source.exists()
    [found] = target.glob("**/*.txt")
    with found.open() as file:
        assert (file.read(), found.size(), found.parent) == ("alpha", 5, target / "deep")


def test_the_connection_stays_with_the_path_through_joins_templates_and_xcoms():
    path = templates.render(ObjectStoragePath("s3://lake@bucket/{{ ds }}") / "a.csv", {"ds": "2024-03-15"})
    path = serde.decode(json.loads(serde.dumps(path)))
    assert (str(path), path.bucket, path.key) == ("s3://lake@bucket/2024-03-15/a.csv", "bucket", "2024-03-15/a.csv")


def test_a_connection_is_never_ignored():
    with pytest.raises(AirflowException, match="no installed provider package opens s3://"):
        ObjectStoragePath("s3://bucket/key", conn_id="lake").read_bytes()
