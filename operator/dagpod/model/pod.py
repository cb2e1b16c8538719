"""Settings for task Pods, which the chart, a folder, a DAG and a task can each give."""

from dagpod.model.base import Json, Model


class PodSettings(Model):
    """Fields have the form that they have in a Pod. The narrowest level that sets something wins."""

    image: str | None = None
    """The image of the task's container."""
    image_pull_policy: str | None = None
    """Always, IfNotPresent or Never."""
    image_pull_secrets: list[Json] | None = None
    """Secrets to pull the image with."""
    resources: Json | None = None
    """Requests and limits of the task's container."""
    env: list[Json] | None = None
    """Environment variables of the task's container, merged by name."""
    env_from: list[Json] | None = None
    """Secrets and ConfigMaps to take environment variables from."""
    labels: dict[str, str] | None = None
    """Labels to add to the Pod."""
    annotations: dict[str, str] | None = None
    """Annotations to add to the Pod."""
    node_selector: dict[str, str] | None = None
    """Labels that the Pod's node must have."""
    tolerations: list[Json] | None = None
    """Taints that the Pod tolerates."""
    affinity: Json | None = None
    """The Pod's affinity rules."""
    priority_class_name: str | None = None
    """The Pod's priority class."""
    service_account_name: str | None = None
    """A service account whose token the Pod gets. The chart must allow it."""
    volumes: list[Json] | None = None
    """Volumes of the Pod, merged by name."""
    volume_mounts: list[Json] | None = None
    """Where the task's container mounts them."""
    security_context: Json | None = None
    """The Pod's security context."""
    container_security_context: Json | None = None
    """The security context of the task's container."""
    init_containers: list[Json] | None = None
    """Containers that run before the task."""
    sidecars: list[Json] | None = None
    """Containers that run beside the task, and end with it."""
