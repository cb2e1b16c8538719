import json

from dagpod.kube.api import ApiError
from dagpod.kube.kinds import DAG_SOURCE, POD
from dagpod.kube.sources.pod import build
from dagpod.model.source import DagSourceSpec
from tests.kube.support import settings

SOURCE = {"metadata": {"name": "git", "uid": "1"}}
URL = "https://git.example.com/dags"


def test_only_the_git_container_has_the_credentials_and_only_the_other_the_folders_settings():
    table = {
        "image": "folder:1",
        "envFrom": [{"secretRef": {"name": "login"}}, {"secretRef": {"name": "warehouse"}}],
        "env": [{"name": "P", "valueFrom": {"secretKeyRef": {"name": "login", "key": "password"}}}],
        "volumes": [{"name": "v", "secret": {"secretName": "login"}}, {"name": "w", "configMap": {"name": "c"}}],
        "volumeMounts": [{"name": "v", "mountPath": "/v"}, {"name": "w", "mountPath": "/w"}],
    }
    pod = build(SOURCE, DagSourceSpec(url=URL, secretRef={"name": "login"}, path="$(HOME)"), table, settings())["spec"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    git, compiler = (
        json.dumps([each, [volumes[m["name"]] for m in each["volumeMounts"]]]) for each in pod["containers"]
    )
    for word in ("folder:1", "warehouse", "/w"):
        assert (word in git, word in compiler) == (False, True)
    assert ("login" in git, "login" in compiler, "$(" in git) == (True, False, False)
    assert volumes["w"]["configMap"]["optional"]
    shared = [m["readOnly"] for each in pod["containers"] for m in each["volumeMounts"] if m["name"] == "dagpod-source"]
    assert shared == [False, True]


def test_a_refused_pod_and_one_that_cannot_start_are_reported_and_an_evicted_one_is_replaced(rig):
    rig.server.refusal = ApiError(403, "exceeded quota")
    assert "exceeded quota" in rig.apply(DAG_SOURCE, "git", url=URL)["status"]["conditions"][0]["message"]
    rig.server.refusal = None
    rig.settle(30)
    assert rig.verdict(DAG_SOURCE, "git") == ("Unknown", "Syncing")
    (pod,) = rig.all(POD)
    stuck = {"containerStatuses": [{"name": "compile", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}
    rig.server.patch(POD, pod, {"op": "add", "path": "/status", "value": stuck})
    rig.settle(30)
    assert rig.verdict(DAG_SOURCE, "git") == ("False", "SyncerUnavailable")
    rig.exit(pod, phase="Failed")
    rig.settle(30)
    (successor,) = rig.all(POD)
    assert successor["metadata"]["uid"] != pod["metadata"]["uid"]
