"""The kinds of object that the operator reads and writes, and where the API server keeps each."""

from dataclasses import dataclass

from dagpod.wire.names import API_VERSION


@dataclass(frozen=True, slots=True)
class Kind:
    name: str
    api_version: str = API_VERSION

    @property
    def plural(self) -> str:
        return f"{self.name.lower()}s"

    def path(self, namespace: str, name: str | None = None) -> str:
        root = "apis" if "/" in self.api_version else "api"
        collection = f"/{root}/{self.api_version}/namespaces/{namespace}/{self.plural}"
        return f"{collection}/{name}" if name else collection


WORKFLOW = Kind("Workflow")
DAG_BUNDLE = Kind("DagBundle")
DAG_RUN = Kind("DagRun")
DAG_SOURCE = Kind("DagSource")
POOL = Kind("Pool")
BACKFILL = Kind("Backfill")
POD = Kind("Pod", "v1")
VOLUME_CLAIM = Kind("PersistentVolumeClaim", "v1")
SECRET = Kind("Secret", "v1")
EVENT = Kind("Event", "v1")
