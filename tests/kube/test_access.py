import base64
import json
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from dagpod.kube import settings as configuration
from dagpod.kube.access import LabelledSecrets, TokenReviewer
from dagpod.server.ports import PodIdentity
from tests.kube.support import settings

BOUND = {"authentication.kubernetes.io/pod-name": ["pod"], "authentication.kubernetes.io/pod-uid": ["uid"]}
USER = {"username": "system:serviceaccount:default:default", "extra": BOUND}
VALID = {"authenticated": True, "audiences": ["dagpod.dev/system"], "user": USER}


def identity(status):
    return TokenReviewer(SimpleNamespace(call=lambda *_: {"status": status}), settings()).pod("token")


def lookup(kind, key, label, annotations=None, **data):
    metadata = {"labels": {f"dagpod.dev/{kind}": label}, "annotations": annotations or {}, "creationTimestamp": ""}
    secret = {"metadata": metadata, "data": {name: base64.b64encode(text.encode()) for name, text in data.items()}}
    return LabelledSecrets(SimpleNamespace(items=lambda *_, **__: [secret])).get("default", kind, key)


def test_a_token_bound_to_a_pod_names_that_pod():
    assert identity(VALID) == PodIdentity("default", "pod", "uid")


@pytest.mark.parametrize(
    "status",
    [
        {"user": {}, "error": "expired"},
        VALID | {"audiences": ["https://kubernetes.default.svc"]},
        VALID | {"user": {"username": USER["username"]}},
        VALID | {"user": USER | {"username": "system:serviceaccount:unwatched:default"}},
        VALID | {"user": USER | {"username": "someone"}},
    ],
)
def test_any_other_token_is_refused(status):
    assert identity(status) is None


def test_a_connection_is_a_uri_or_fields_and_only_a_password_keeps_its_spaces():
    assert lookup("connection", "db", "db", uri="postgres://host\n") == "postgres://host"
    fields = lookup("connection", "db", "db", host="host\n", password=" pass ")
    assert json.loads(fields) == {"host": "host", "password": " pass "}
    assert lookup("connection", "DB", "db", uri="postgres://host") is None


def test_an_annotation_gives_an_id_that_no_label_can_hold():
    assert lookup("variable", "배치 크기", "size", {"dagpod.dev/id": "배치 크기"}, value="10") == "10"


def test_the_operator_refuses_to_watch_its_own_namespace():
    with pytest.raises(ValidationError, match="own namespace"):
        settings(watchNamespaces=["default", "system"])


def test_the_databases_password_may_hold_any_character_and_is_not_shown(tmp_path):
    (tmp_path / "config.yaml").write_text("{url: here, images: {bash: b, python: p}}")
    environ = {"CONFIG": str(tmp_path / "config.yaml"), "NAMESPACE": "system", "DATABASE_PASSWORD": "p@ss/word"}
    environ["DATABASE_URL"] = "postgres://me@host/db"
    loaded = configuration.load({f"DAGPOD_{name}": value for name, value in environ.items()})
    assert loaded.database_url.get_secret_value() == "postgresql+psycopg2://me:p%40ss%2Fword@host/db"
    assert "ss%2Fword" not in repr(loaded)
