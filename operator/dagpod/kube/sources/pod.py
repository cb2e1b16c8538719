"""Builds a DagSource's Pod. Pure.

Only the container `git` mounts the credentials, and it takes nothing from the repository's settings. The
container `compile` gets of those what an import can notice. What could keep the whole Pod from starting is
left out or made optional, since then no later commit could mend it.
"""

import json

from dagpod.kube import pods
from dagpod.kube.overrides import by_key, merge
from dagpod.kube.settings import Settings
from dagpod.model.base import Json
from dagpod.model.pod import PodSettings
from dagpod.model.source import DagSourceSpec
from dagpod.wire import names, sources, task_api

GIT = "git"
COMPILE = "compile"
PLAN = f"{names.GROUP}/plan"  # An annotation: the fingerprint of what the Pod was made from.

_SHARED = "/var/run/dagpod/source"
_CREDENTIALS = "/var/run/secrets/git"
_SMALL = PodSettings(resources={"requests": {"cpu": "10m", "memory": "64Mi"}})
_NOTICED = {"image", "image_pull_policy", "image_pull_secrets", "env", "env_from", "service_account_name"}
_NOTICED |= {"security_context", "container_security_context", "volumes", "volume_mounts"}


def owned_by(source: Json) -> Json:
    """The metadata of an object that belongs to a source, and is deleted with it."""
    name, uid = source["metadata"]["name"], source["metadata"]["uid"]
    owner = {"apiVersion": names.API_VERSION, "kind": "DagSource", "name": name, "uid": uid, "controller": True}
    return {"labels": {sources.SOURCE_LABEL: names.label_value(name)}, "ownerReferences": [owner]}


def build(source: Json, spec: DagSourceSpec, table: Json | None, settings: Settings) -> Json:
    """`table` is the folder's [pod]. With None, the Pod only follows the ref. It has no name yet."""
    chart = merge(PodSettings(image=settings.images.python), _SMALL, settings.pod)
    chosen = merge(PodSettings.model_validate(chart), _environment(table or {}, spec), PodSettings(image=spec.image))
    pod: Json = pods.confined_spec(chosen) | {"restartPolicy": "Always", "terminationGracePeriodSeconds": 5}
    (git,) = pods.confined_spec(chart | {"image": settings.images.python})["containers"]
    # ssh needs a user that the image knows.
    git["securityContext"]["runAsUser"] = chart.get("securityContext", {}).get("runAsUser", pods.USER)
    told = sources.Settings(
        url=spec.url,
        ref=spec.ref,
        path=spec.path,
        seconds=spec.seconds,
        shared=_SHARED,
        credentials=_CREDENTIALS if spec.secret_ref else None,
        environment=sources.fingerprint(table),
    )
    own = {
        **settings.address,
        task_api.TOKEN_FILE_VARIABLE: f"{pods.TOKEN_FOLDER}/token",
        sources.SETTINGS_VARIABLE: json.dumps(told).replace("$", r"\u0024"),  # The kubelet would expand $(NAME).
    }

    def mount(container: Json, name: str, path: str, volume: Json, *, writable: bool = False) -> None:
        name = pods.OWN_VOLUME_PREFIX + name
        pod["volumes"] = by_key("name", pod["volumes"], [{"name": name, **volume}])
        added = {"name": name, "mountPath": path, "readOnly": not writable}
        container["volumeMounts"] = by_key("mountPath", container.get("volumeMounts", []), [added])

    roles = [(GIT, "fetch", git), *([] if table is None else [(COMPILE, "compile", pod["containers"][0])])]
    for name, role, container in roles:
        container |= {"name": name, "command": ["python", "-m", "dagpod.syncer", role]}
        container["terminationMessagePolicy"] = "FallbackToLogsOnError"
        container["env"] = by_key(
            "name", pods.variables({"HOME": "/tmp"}), container.get("env", []), pods.variables(own)
        )
        mount(container, f"tmp-{name}", "/tmp", {"emptyDir": {}}, writable=True)
        mount(container, "source", _SHARED, {"emptyDir": {}}, writable=name == GIT)
        mount(container, "token", pods.TOKEN_FOLDER, pods.token_volume(settings))
    if spec.secret_ref:
        mount(git, "git", _CREDENTIALS, {"secret": {"secretName": spec.secret_ref.name, "optional": True}})
    pod["containers"] = [container for _, _, container in roles]
    metadata = owned_by(source)
    metadata["labels"] = chart.get("labels", {}) | metadata["labels"]
    plan = sources.fingerprint([metadata, chart.get("annotations"), pod])
    metadata["annotations"] = chart.get("annotations", {}) | {PLAN: plan}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod}


def _environment(table: Json, spec: DagSourceSpec) -> PodSettings:
    taken = PodSettings.model_validate(table).model_dump(include=_NOTICED, exclude_none=True)
    if spec.secret_ref:
        for field in taken.keys() & {"env", "envFrom", "volumes"}:
            taken[field] = [entry for entry in taken[field] if not _names_secret(entry, spec.secret_ref.name)]
    volumes = [
        {"name": volume["name"], kind: volume[kind] | ({} if kind == "emptyDir" else {"optional": True})}
        for volume in taken.get("volumes", [])
        for kind in volume.keys() & {"secret", "configMap", "emptyDir"}
    ]
    kept = {volume["name"] for volume in volumes}
    mounts = [mount for mount in taken.get("volumeMounts", []) if mount.get("name") in kept]
    return PodSettings.model_validate(taken | {"volumes": volumes, "volumeMounts": mounts})


def _names_secret(entry: Json, name: str) -> bool:
    references = (entry.get("secretRef"), entry.get("valueFrom", {}).get("secretKeyRef"), entry.get("secret"))
    return any(name in (each.get("name"), each.get("secretName")) for each in references if each)
