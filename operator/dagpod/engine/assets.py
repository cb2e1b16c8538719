"""Whether the asset updates that a Workflow has waiting are enough to start a run."""

from collections.abc import Container, Iterator

from dagpod.model.schedule import AssetCondition
from dagpod.wire.messages import AssetUpdate


def keys_of(update: AssetUpdate) -> set[str]:
    """Every way in which a condition can name this update."""
    keys = {f"name:{update['name']}", f"uri:{update['uri']}"}
    return keys | {f"name:{update['alias']}"} if update.get("alias") else keys


def keys_in(condition: AssetCondition) -> Iterator[str]:
    if condition.name or condition.uri:
        yield f"name:{condition.name}" if condition.name else f"uri:{condition.uri}"
    for part in condition.all + condition.any:
        yield from keys_in(part)


def is_met(condition: AssetCondition, updated: Container[str]) -> bool:
    if condition.all:
        return all(is_met(part, updated) for part in condition.all)
    if condition.any:
        return any(is_met(part, updated) for part in condition.any)
    return any(key in updated for key in keys_in(condition))
