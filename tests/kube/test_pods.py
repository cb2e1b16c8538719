import pytest

from dagpod.kube import pods, policy
from dagpod.wire import names
from tests.kube.support import launch, settings
from tests.support.specs import task

CODE = {"bundle": "0" * 64, "file": "dag.py"}


def built(entry=None, chart=None, **spec):
    pod = pods.build(launch(entry, **spec), settings(pod=chart or {}))
    return pod, pod["spec"]["containers"][0]


def refusal(pod, **allow):
    asked = launch(task("a", pod=pod))
    return policy.refusal(settings(allow=allow).allow, asked.workflow, asked.task)


def test_a_runners_pod_has_our_token_and_no_other():
    pod, container = built()
    (token,) = (volume["projected"]["sources"] for volume in pod["spec"]["volumes"] if "projected" in volume)
    assert token[0]["serviceAccountToken"]["audience"] == "dagpod.dev/system"
    assert pod["spec"]["automountServiceAccountToken"] is False
    assert container["command"] == ["python", "-m", "dagpod.runner"]
    assert pod["metadata"]["labels"][names.WORKFLOW_LABEL] == names.label_value("My_Dag")


def test_a_container_task_is_gated_and_has_no_token_but_its_callback_has_a_runner():
    entry = task("a", container={"image": "busybox", "args": ["go"]})
    pod, container = built(entry, pod={"image": "folder:1"})
    assert (container["image"], container["args"], "command" in container) == ("busybox", ["go"], False)
    assert pod["spec"]["schedulingGates"]
    assert not any("projected" in volume for volume in pod["spec"]["volumes"])
    pod, container = built(entry, purpose="task_failure")
    assert (container["image"], "schedulingGates" in pod["spec"]) == ("python:1", False)


def test_the_image_follows_the_kind_unless_one_is_named():
    assert built()[1]["image"] == "bash:1"
    assert built(task("a", kind="python"), code=CODE)[1]["image"] == "python:1"
    assert built(folderPod={"image": "mine:1"})[1]["image"] == "mine:1"


def test_the_narrowest_level_wins_and_the_rest_is_inherited():
    def level(name, *variables):
        return {"env": [{"name": each, "value": name} for each in variables], "labels": dict.fromkeys(variables, name)}

    entry = task("a", pod=level("task", "D", "DAGPOD_URL"))
    pod, container = built(entry, level("chart", *"ABCD"), folderPod=level("folder", *"BCD"), pod=level("dag", *"CD"))
    env = {each["name"]: each["value"] for each in container["env"]}
    for found in env, pod["metadata"]["labels"]:
        assert [found[name] for name in "ABCD"] == ["chart", "folder", "dag", "task"]
    assert env["DAGPOD_URL"] == "http://dagpod:8080"


@pytest.mark.parametrize(
    ("own", "request_and_limit"),
    [
        ({"requests": {"memory": "2Gi"}}, ("2Gi", "2Gi")),
        ({"requests": {"memory": "512Mi"}}, ("512Mi", "1Gi")),
        ({"limits": {"memory": "64Mi"}}, ("64Mi", "64Mi")),
    ],
)
def test_an_inherited_request_or_limit_gives_way_where_it_would_contradict(own, request_and_limit):
    chart = {"resources": {"requests": {"memory": "128Mi"}, "limits": {"memory": "1Gi"}}}
    resources = built(task("a", pod={"resources": own}), chart)[1]["resources"]
    assert (resources["requests"]["memory"], resources["limits"]["memory"]) == request_and_limit


def test_a_volume_of_the_users_at_tmp_replaces_ours():
    own = {"volumes": [{"name": "big", "emptyDir": {}}], "volumeMounts": [{"name": "big", "mountPath": "/tmp"}]}
    assert [each["name"] for each in built(pod=own)[1]["volumeMounts"] if each["mountPath"] == "/tmp"] == ["big"]


def test_pods_that_share_a_single_writer_workspace_share_a_node():
    assert "podAffinity" in built(workspace={})[0]["spec"]["affinity"]
    assert "affinity" not in built(workspace={"accessMode": "ReadWriteMany"})[0]["spec"]


@pytest.mark.parametrize(
    "pod",
    [
        {"volumes": [{"name": "v", "hostPath": {"path": "/"}}]},
        {"volumes": [{"name": "v", "emptyDir": {}, "nfs": {}}]},
        {"securityContext": {"runAsUser": 0}},
        {"securityContext": {"runAsNonRoot": None}},
        {"securityContext": {"seccompProfile": {"type": "Unconfined"}}},
        {"securityContext": {"seLinuxOptions": {"type": "spc_t"}}},
        {"securityContext": {"sysctls": [{"name": "kernel.msgmax", "value": "1"}]}},
        {"containerSecurityContext": {"privileged": True}},
        {"containerSecurityContext": {"allowPrivilegeEscalation": None}},
        {"containerSecurityContext": {"capabilities": {"add": ["SYS_ADMIN"]}}},
        {"containerSecurityContext": {"capabilities": {"drop": []}}},
        {"containerSecurityContext": {"procMount": "Unmasked"}},
        {"containerSecurityContext": {"appArmorProfile": {"type": "Unconfined"}}},
        {"annotations": {"container.apparmor.security.beta.kubernetes.io/task": "unconfined"}},
        {"initContainers": [{"name": "i", "securityContext": {"runAsUser": 0}}]},
        {"sidecars": [{"name": "s", "ports": [{"containerPort": 1, "hostPort": 1}]}]},
        {"sidecars": [{"name": "s", "livenessProbe": {"httpGet": {"host": "elsewhere.example"}}}]},
    ],
)
def test_what_breaks_the_restricted_level_is_refused_unless_the_chart_allows_it(pod):
    assert "restricted" in refusal(pod)
    assert refusal(pod, unrestrictedPods=True) is None


def test_an_api_token_needs_a_service_account_that_the_chart_lists():
    token = {"volumes": [{"name": "v", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}}]}
    assert "token" in refusal(token, unrestrictedPods=True)
    assert "'admin'" in refusal({"serviceAccountName": "admin"}, serviceAccounts=["etl"])
    assert refusal({"serviceAccountName": "etl", **token}, serviceAccounts=["etl"]) is None


def test_safe_settings_pass_and_malformed_ones_are_refused_without_an_exception():
    safe = {"runAsUser": 1000, "capabilities": {"add": ["NET_BIND_SERVICE"]}}
    assert refusal({"containerSecurityContext": safe, "sidecars": [{"name": "s"}]}) is None
    assert "form" in refusal({"sidecars": [{"name": "s", "securityContext": "root"}]})
    assert "operator" in refusal({"labels": {"dagpod.dev/launch": "1"}})
