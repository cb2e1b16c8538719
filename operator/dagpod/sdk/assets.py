"""Assets, which Airflow 2 calls datasets: names for data that one DAG updates and another waits for."""

from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

from dagpod.sdk.arguments import refuse
from dagpod.sdk.exceptions import DefinitionError

_LENGTH = 1500


class BaseAsset:
    """Something that a DAG can be scheduled on. `&` and `|` combine them."""

    def condition(self) -> dict[str, Any]:
        """As a Workflow's schedule states it."""
        raise NotImplementedError

    def __and__(self, other: BaseAsset) -> BaseAsset:
        return AssetAll(self, other)

    def __or__(self, other: BaseAsset) -> BaseAsset:
        return AssetAny(self, other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseAsset) and self.condition() == other.condition()

    def __hash__(self) -> int:
        return hash(repr(self.condition()))


class Asset(BaseAsset):
    """Given one of a name and a URI, it uses that for both. `group` has no meaning here."""

    def __init__(
        self,
        name: str | None = None,
        uri: Any = None,
        *,
        group: str = "asset",
        extra: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        refuse("Asset", kwargs, {"watchers": "use a sensor, or a task with this asset among its outlets"}, ["uri"])
        self.name = _checked(str(uri) if name is None and uri is not None else name, "name")
        self.uri = _normal_uri(_checked(self.name if uri is None else str(uri), "URI"))
        self.group, self.extra = group, dict(extra or {})

    @staticmethod
    def ref(*, name: str | None = None, uri: str | None = None) -> AssetRef:
        return AssetRef(name, uri)

    def condition(self) -> dict[str, Any]:
        return {"name": self.name, "uri": self.uri}

    def serialize(self) -> dict[str, Any]:
        """So that a task can return one."""
        return {"name": self.name, "uri": self.uri, "extra": self.extra}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> Self:
        return cls(**data)

    def __fspath__(self) -> str:
        return self.uri

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.name!r}, uri={self.uri!r})"


class Dataset(Asset):
    """Airflow 2 knows a dataset by its URI alone."""

    def __init__(self, uri: Any = None, extra: Mapping[str, Any] | None = None, **kwargs: Any) -> None:
        name = kwargs.pop("name", None) or _normal_uri(_checked(uri, "URI"))
        super().__init__(name, uri, extra=extra, **kwargs)


class AssetRef(BaseAsset):
    """An asset that is declared elsewhere, by its name or by its URI."""

    def __init__(self, name: str | None, uri: str | None) -> None:
        if (name is None) == (uri is None):
            raise DefinitionError("Asset.ref() takes either name= or uri=")
        self.name, self.uri = name, uri and _normal_uri(uri)

    def condition(self) -> dict[str, Any]:
        return {"name": self.name} if self.name else {"uri": self.uri}


class AssetAlias(BaseAsset):
    """A name that a task attaches to assets while it runs."""

    def __init__(self, name: str, *, group: str = "asset") -> None:
        self.name, self.group = _checked(name, "name"), group

    def condition(self) -> dict[str, Any]:
        return {"name": self.name}

    def __repr__(self) -> str:
        return f"AssetAlias(name={self.name!r})"


class _Combination(BaseAsset):
    _word: str

    def __init__(self, *objects: BaseAsset) -> None:
        self.objects: list[BaseAsset] = []
        for part in objects:
            if not isinstance(part, BaseAsset):
                raise DefinitionError(f"a schedule on assets can hold only assets and aliases, not {part!r}")
            self.objects += part.objects if isinstance(part, type(self)) else [part]

    def condition(self) -> dict[str, Any]:
        parts = [part.condition() for part in self.objects]
        return parts[0] if len(parts) == 1 else {self._word: parts}


class AssetAll(_Combination):
    _word = "all"


class AssetAny(_Combination):
    _word = "any"


class Metadata:
    """Yielded by a task, to attach `extra` to its update of an asset."""

    def __init__(self, asset: Any, extra: dict[str, Any] | None = None, alias: Any = None) -> None:
        self.asset, self.extra, self.alias = asset, extra or {}, alias


def _checked(text: Any, what: str) -> str:
    if not isinstance(text, str) or not text.strip() or len(text) > _LENGTH:
        raise DefinitionError(f"an asset's {what} must be a string of 1 to {_LENGTH} characters, not {text!r:.60}")
    return text


def _normal_uri(uri: str) -> str:
    """Spellings of one URI become the same text, and a password in it is dropped."""
    parts = urlsplit(uri)
    if not parts.scheme or parts.scheme.startswith("x-"):
        return uri
    return parts._replace(
        netloc=parts.netloc.rpartition("@")[2],
        path=parts.path.rstrip("/") or "/",
        query=urlencode(sorted(parse_qsl(parts.query))),
        fragment="",
    ).geturl()
