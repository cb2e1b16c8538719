"""Reading a code bundle: a gzipped tar archive of regular files.

Anyone who may write a DagBundle chooses these bytes, so nothing in them is trusted: a path cannot
leave the folder, there are no links, and what a small archive expands to is bounded.
"""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dagpod.wire import limits

# Beside its content, a file takes a header, padding and perhaps a second header for a long name.
_ARCHIVE_BYTES = limits.BUNDLE_BYTES + limits.BUNDLE_FILES * 4 * tarfile.BLOCKSIZE
_HEADER_BYTES = 8 * limits.KIB  # Of one file: room for the longest path.


class BadBundle(ValueError):
    """The bytes are not a bundle, or not a safe one."""


class File(NamedTuple):
    name: str  # Relative, with forward slashes.
    content: bytes
    executable: bool


class _Headers(io.BytesIO):
    """The archive as `tarfile` sees it, which reads only headers, and makes objects many times their size of them."""

    room = _HEADER_BYTES

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.room -= len(data)
        if self.room < 0:
            raise BadBundle(f"the code bundle has a header of more than {_HEADER_BYTES // limits.KIB} KiB")
        return data


def files(data: bytes) -> Iterator[File]:
    try:
        archive = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_ARCHIVE_BYTES + 1)
        if len(archive) > _ARCHIVE_BYTES:
            raise BadBundle(f"the code bundle expands to more than {limits.BUNDLE_BYTES // limits.MIB} MiB")
        headers = _Headers(archive)
        with tarfile.TarFile(fileobj=headers, encoding="utf-8", stream=True) as tar:
            for count, member in enumerate(tar, 1):
                headers.room = _HEADER_BYTES
                if tar.pax_headers:  # These add up, and are copied for each file.
                    raise BadBundle("the code bundle has a global header")
                if count > limits.BUNDLE_FILES:
                    raise BadBundle(f"the code bundle has more than {limits.BUNDLE_FILES:,} files")
                if not member.isdir():
                    yield _file(member, archive)
    except BadBundle:
        raise
    except (OSError, EOFError, ValueError, OverflowError, zlib.error, tarfile.TarError) as error:
        raise BadBundle(f"the code bundle is damaged: {error}") from None


def unpack(data: bytes, folder: Path) -> None:
    """Writes the files into a folder that is new or empty."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in files(data):
        path = folder / file.name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as stream:
                stream.write(file.content)
        except FileExistsError, NotADirectoryError:
            raise BadBundle(f"the code bundle has two entries for {file.name!r}") from None
        if file.executable:
            path.chmod(0o755)


def _file(member: tarfile.TarInfo, archive: bytes) -> File:
    name = member.name.removeprefix("./")
    if "\0" in name or {"", ".", ".."} & set(name.split("/")):
        raise BadBundle(f"the code bundle has a path outside its folder: {member.name!r}")
    if not member.isreg() or member.issparse():
        raise BadBundle(f"{name!r} in the code bundle is not a regular file")
    return File(name, archive[member.offset_data : member.offset_data + member.size], bool(member.mode & 0o100))
