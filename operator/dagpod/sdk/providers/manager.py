"""What the installed provider packages say of themselves, through their entry points."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple


class ProviderInfo(NamedTuple):
    version: str
    data: dict[str, Any]


class HookInfo(NamedTuple):
    hook_class_name: str
    package_name: str
    connection_type: str


class DialectInfo(NamedTuple):
    name: str
    dialect_class_name: str
    provider_name: str


@cache
def installed() -> Mapping[str, ProviderInfo]:
    """By package name."""
    from importlib.metadata import entry_points

    found = entry_points(group="apache_airflow_provider")
    return {entry.dist.name: ProviderInfo(entry.dist.version, entry.load()()) for entry in found if entry.dist}


def entries(section: str) -> Iterator[tuple[str, Any]]:
    """What each package lists in one section of its description, with the package's name."""
    for package, info in installed().items():
        for entry in info.data.get(section, ()):
            yield package, entry


class ProvidersManager:
    @property
    def providers(self) -> Mapping[str, ProviderInfo]:
        return installed()

    @property
    def hooks(self) -> dict[str, HookInfo]:
        return {
            entry["connection-type"]: HookInfo(entry["hook-class-name"], package, entry["connection-type"])
            for package, entry in entries("connection-types")
        }

    @property
    def dialects(self) -> dict[str, DialectInfo]:
        return {
            entry["dialect-type"]: DialectInfo(entry["dialect-type"], entry["dialect-class-name"], package)
            for package, entry in entries("dialects")
        }
