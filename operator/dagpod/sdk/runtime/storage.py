"""ObjectStoragePath: a path of universal-pathlib whose file system may come from a Connection.

Nothing is imported or looked up until the path is used, since DAG files make such paths at import.
"""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib import import_module
from typing import Any, Self

from dagpod.sdk.exceptions import AirflowException
from dagpod.sdk.providers.manager import entries

_LOCAL = ("", "file", "local", "memory")


class _FileSystem:
    """Stands in for the one that a provider package makes from a Connection."""

    def __init__(self, scheme: str, conn_id: str | None, options: dict[str, Any]) -> None:
        self._scheme, self._conn_id, self._options = scheme, conn_id, options

    @cached_property
    def real(self) -> Any:
        for module in (import_module(name) for _, name in entries("filesystems")):
            if self._scheme in module.schemes:
                return module.get_fs(self._conn_id, self._options)
        if self._conn_id:
            raise AirflowException(f"no installed provider package opens {self._scheme}:// with a Connection")
        return import_module("fsspec").filesystem(self._scheme, **self._options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)


class ObjectStoragePath:
    """`s3://CONN_ID@bucket/key` is the same as `s3://bucket/key` with `conn_id`."""

    conn_id: str | None
    _url: str
    _options: dict[str, Any]

    def __init__(self, *parts: Any, protocol: str | None = None, conn_id: str | None = None, **options: Any) -> None:
        if parts and isinstance(base := parts[0], ObjectStoragePath):
            parts, conn_id, options = (base._url, *parts[1:]), conn_id or base.conn_id, base._options | options
        first, *rest = map(str, parts or ("",))
        scheme, separator, address = first.partition("://") if "://" in first else (protocol or "", "", first)
        if (separator or protocol) and "@" in address.partition("/")[0]:
            user, _, address = address.partition("@")
            conn_id = conn_id or user
        self.protocol, self.conn_id, self._options = scheme, conn_id, options
        self._url = "/".join([f"{scheme}://{address}" if scheme else address, *rest])

    @cached_property
    def _path(self) -> Any:
        from upath import UPath

        path: Any = UPath(self._url, **self._options)
        if self.protocol not in _LOCAL:
            path._fs_cached = _FileSystem(self.protocol, self.conn_id, self._options)
        return path

    def _wrap(self, result: Any) -> Any:
        from upath import UPath

        if isinstance(result, UPath):
            return type(self)(str(result), conn_id=self.conn_id, **self._options)
        return map(self._wrap, result) if isinstance(result, Iterator) and not hasattr(result, "read") else result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._path, name)
        if name == "parents":
            return [self._wrap(parent) for parent in member]
        if not callable(member):
            return self._wrap(member)
        return lambda *args, **kwargs: self._wrap(member(*map(_unwrapped, args), **kwargs))

    def __truediv__(self, part: Any) -> Self:
        child: Self = self.joinpath(str(part))
        return child

    def __str__(self) -> str:
        return str(self._path).replace("://", f"://{self.conn_id}@" if self.conn_id else "://", 1)

    def __repr__(self) -> str:
        return f"ObjectStoragePath({str(self)!r})"

    def __fspath__(self) -> str:
        return os.fspath(self._path.path if self.protocol in _LOCAL else str(self._path))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObjectStoragePath) and str(self) == str(other)

    def __lt__(self, other: ObjectStoragePath) -> bool:
        return str(self) < str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    @property
    def fs(self) -> Any:
        return getattr(self._path.fs, "real", self._path.fs)

    @property
    def bucket(self) -> str:
        return self._url.partition("://")[2].partition("/")[0]

    container = bucket

    @property
    def key(self) -> str:
        return self._url.partition("://")[2].partition("/")[2]

    def size(self) -> int:
        return int(self.fs.size(self._path.path))

    def checksum(self) -> Any:
        return self.fs.checksum(self._path.path)

    def sign(self, expiration: int = 100, **kwargs: Any) -> str:
        return str(self.fs.sign(self._path.path, expiration=expiration, **kwargs))

    def samestore(self, other: object) -> bool:
        return isinstance(other, ObjectStoragePath) and (self.protocol, self.conn_id) == (other.protocol, other.conn_id)

    def copy(self, dst: Any, recursive: bool = False, **kwargs: Any) -> None:
        """To a new name or, for a file, into a folder that exists. Either end may be any store."""
        import shutil

        target = ObjectStoragePath(dst)
        if self.samestore(target):
            self.fs.copy(self._path.path, target._path.path, recursive=recursive, **kwargs)
        elif self.is_dir():
            if not recursive:
                raise IsADirectoryError(f"{self} is a folder: pass recursive=True")
            target.mkdir(parents=True, exist_ok=True)
            for child in self.iterdir():
                child.copy(target / child.name, recursive=True)
        else:
            with self.open("rb") as source, (target / self.name if target.is_dir() else target).open("wb") as sink:
                shutil.copyfileobj(source, sink)

    def move(self, path: Any, recursive: bool = False, **kwargs: Any) -> None:
        if self == (target := ObjectStoragePath(path)):
            return
        if self.samestore(target):
            self.fs.move(self._path.path, target._path.path, recursive=recursive, **kwargs)
        else:
            self.copy(target, recursive, **kwargs)
            self.fs.rm(self._path.path, recursive=recursive)

    def with_rendered(self, render: Callable[[str], str]) -> Self:
        return type(self)(render(self._url), conn_id=self.conn_id, **self._options)

    def serialize(self) -> dict[str, Any]:
        return {"url": self._url, "conn_id": self.conn_id, "options": self._options}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> Self:
        return cls(data["url"], conn_id=data["conn_id"], **data["options"])


def _unwrapped(value: Any) -> Any:
    return value._path if isinstance(value, ObjectStoragePath) else value
