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


class BadBundle(ValueError):
    """The bytes are not a bundle, or not a safe one."""


class File(NamedTuple):
    name: str  # Relative, with forward slashes.
    content: bytes
    executable: bool


def files(data: bytes) -> Iterator[File]:
    try:
        archive = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_ARCHIVE_BYTES + 1)
        if len(archive) > _ARCHIVE_BYTES:
            raise BadBundle(f"the code bundle expands to more than {limits.BUNDLE_BYTES // limits.MIB} MiB")
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:", encoding="utf-8") as tar:
            for count, member in enumerate(tar, 1):
                if count > limits.BUNDLE_FILES:
                    raise BadBundle(f"the code bundle has more than {limits.BUNDLE_FILES:,} files")
                if not member.isdir():
                    yield _file(member, archive)
    except (OSError, EOFError, zlib.error, tarfile.TarError) as error:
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
