"""The chart as Helm renders it. tests/cluster installs it."""

import json
from functools import cache

import pytest
import yaml

import dagpod
from dagpod.kube import settings
from dagpod.model.pod import PodSettings
from tests.cluster.harness.tools import ROOT, command, require_deployment

CHART = ROOT / "charts/dagpod"
REGISTRY = "image: {registry: registry.example.com/data}\n"
NO_CRDS = "crds: {install: false}\n"
CUSTOM = """
image: {registry: registry.example.com/data/, tag: "7", pullSecrets: [{name: pull}]}
crds: {install: false}
watchNamespaces: [sales, "123"]
operator: {replicas: 2, nodeSelector: {pool: system}, env: [{name: TZ, value: UTC}]}
tasks: {images: {python: example.com/mine:1}, pod: {resources: {requests: {cpu: 50m}}}, maxActive: 1000000}
allow: {serviceAccounts: [loader]}
keep: {runSeconds: 31536000}
externalDatabase: {secretName: database, urlKey: uri, passwordKey: secret}
"""


def helm_template(values, check=True):
    require_deployment()
    words = "helm", "template", "dagpod", CHART, "--namespace", "dagpod-system", "--values", "-"
    return command(*words, stdin=values, check=check)


@cache
def text(values):
    return helm_template(values).stdout


def objects(values, kind=None):
    return [body for body in yaml.load_all(text(values), yaml.CSafeLoader) if body and kind in (None, body["kind"])]


def operator_settings(values, folder):
    (config,) = (body for body in objects(values, "ConfigMap") if body["metadata"]["name"] == "dagpod")
    (folder / "config.yaml").write_text(config["data"]["config.yaml"])
    environ = {"DAGPOD_NAMESPACE": "dagpod-system", "DAGPOD_DATABASE_URL": "postgresql://user@host/database"}
    return settings.load(environ | {"DAGPOD_CONFIG": str(folder / "config.yaml")})


def test_it_renders_the_same_twice_with_no_hook_and_no_password():
    assert helm_template(REGISTRY).stdout == text(REGISTRY)
    assert "helm.sh/hook" not in text(REGISTRY)
    assert not any("lookup " in template.read_text() for template in (CHART / "templates").iterdir())
    (secret,) = objects(REGISTRY, "Secret")
    assert secret.keys() == {"apiVersion", "kind", "metadata"}


def test_its_crds_are_those_in_crds_and_are_kept():
    rendered = objects(REGISTRY, "CustomResourceDefinition")
    files = [yaml.load(path.read_text(), yaml.CSafeLoader) for path in (ROOT / "crds").glob("*.yaml")]
    assert {body["metadata"]["name"]: body["spec"] for body in rendered} == {
        body["metadata"]["name"]: body["spec"] for body in files
    }
    assert {body["metadata"]["annotations"]["helm.sh/resource-policy"] for body in rendered} == {"keep"}
    assert objects(CUSTOM, "CustomResourceDefinition") == []


def test_its_defaults_are_the_operators(tmp_path):
    loaded = operator_settings(REGISTRY, tmp_path)
    given = {field: getattr(loaded, field) for field in ("namespace", "database_url", "url", "images")}
    assert loaded.model_dump() == settings.Settings(**given, pod={"imagePullPolicy": "IfNotPresent"}).model_dump()
    assert loaded.images.bash == f"registry.example.com/data/dagpod-bash:{dagpod.__version__}"


def test_values_reach_the_operators_settings(tmp_path):
    loaded = operator_settings(CUSTOM, tmp_path)
    assert loaded.watch_namespaces == ["sales", "123"]
    assert (loaded.images.python, loaded.images.bash) == (
        "example.com/mine:1",
        "registry.example.com/data/dagpod-bash:7",
    )
    assert (loaded.pod.resources, loaded.pod.image_pull_secrets) == ({"requests": {"cpu": "50m"}}, [{"name": "pull"}])
    assert (loaded.max_active_tasks, loaded.keep.run_seconds) == (1_000_000, 31_536_000)
    assert loaded.allow.service_accounts == ["loader"]


def test_an_external_database_replaces_the_charts_own():
    assert "dagpod-postgres" not in text(CUSTOM)
    (deployment,) = objects(CUSTOM, "Deployment")
    env = {each["name"]: each for each in deployment["spec"]["template"]["spec"]["containers"][0]["env"]}
    assert env["DAGPOD_DATABASE_URL"]["valueFrom"] == {"secretKeyRef": {"name": "database", "key": "uri"}}
    assert env["DAGPOD_DATABASE_PASSWORD"]["valueFrom"] == {"secretKeyRef": {"name": "database", "key": "secret"}}


def test_several_replicas_get_a_disruption_budget():
    assert objects(CUSTOM, "Deployment")[0]["spec"]["replicas"] == 2
    assert len(objects(CUSTOM, "PodDisruptionBudget")) == 1
    assert objects(REGISTRY, "PodDisruptionBudget") == []


def test_rights_are_granted_for_each_watched_namespace_and_only_reviews_for_the_cluster():
    own = [role["metadata"] for role in objects(CUSTOM, "Role") if role["metadata"]["name"] == "dagpod-operator"]
    assert sorted(metadata["namespace"] for metadata in own) == ["123", "sales"]
    (binding,) = objects(CUSTOM, "ClusterRoleBinding")
    (cluster_role,) = (
        role for role in objects(CUSTOM, "ClusterRole") if role["metadata"]["name"] == binding["roleRef"]["name"]
    )
    assert all(resource.endswith("reviews") for rule in cluster_role["rules"] for resource in rule["resources"])
    assert "*" not in json.dumps([role["rules"] for role in objects(CUSTOM, "Role")])


def test_the_network_policy_lets_only_the_operator_reach_postgres():
    policies = {body["metadata"]["name"]: body["spec"] for body in objects(REGISTRY, "NetworkPolicy")}
    operator, postgres = (objects(REGISTRY, kind)[0]["spec"]["selector"] for kind in ("Deployment", "StatefulSet"))
    assert policies["dagpod-postgres"]["podSelector"] == postgres
    assert policies["dagpod-postgres"]["ingress"] == [{"from": [{"podSelector": operator}], "ports": [{"port": 5432}]}]


def test_the_schema_takes_every_pod_setting_but_the_image():
    schema = json.loads((CHART / "values.schema.json").read_text())
    listed = schema["properties"]["tasks"]["properties"]["pod"]["properties"]
    assert {*listed, "image"} == PodSettings.model_json_schema()["properties"].keys()


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        (NO_CRDS, "set image.registry"),
        (NO_CRDS + REGISTRY + "watchNamespaces: [dagpod-system]", "the release's own namespace"),
        (REGISTRY + "watchNamespace: [sales]", "watchNamespace"),
        (REGISTRY + "operator: {replicas: two}", "replicas"),
    ],
    ids=["no registry", "own namespace", "misspelt", "wrong type"],
)
def test_bad_values_are_refused_with_the_cause(values, complaint):
    done = helm_template(values, check=False)
    assert done.returncode == 1
    assert complaint in done.stderr


def test_the_account_for_pod_operators_exists_and_may_be_named_only_on_request(tmp_path):
    assert "dagpod-pod-operator" not in text(CUSTOM)
    values = CUSTOM.replace("tasks: {", "tasks: {kubernetesPodOperator: true, ")
    made = [body for body in objects(values) if body["metadata"]["name"] == "dagpod-pod-operator"]
    assert {(body["kind"], body["metadata"]["namespace"]) for body in made} == {
        (kind, namespace) for kind in ("ServiceAccount", "Role", "RoleBinding") for namespace in ("sales", "123")
    }
    assert list(operator_settings(values, tmp_path).allow.service_accounts) == ["loader", "dagpod-pod-operator"]
