"""Cutting code and large graphs into DagBundle objects.

Each chunk fits the annotation that `kubectl apply` copies it into. Small files are grouped by the
hash of their path, never by their position, so a change to one file rewrites its own chunk and
the root, and no other. Nothing depends on owners, times or the order of a directory.
"""

import base64
import gzip
import hashlib
import os
import tarfile
from collections.abc import Iterable, Iterator
from typing import Any

from dagpod.wire import limits, names
from dagpod.wire.bundle import File

type Manifest = dict[str, Any]

_CHUNK_BYTES = 160 * limits.KIB  # Under 256 KiB in base64, even if gzip makes it a little longer.


def pack_code(files: Iterable[File]) -> tuple[str, list[Manifest]]:
    """The digest of a folder's bundle, and the objects that hold it, its root last."""
    small: list[tuple[bytes, bytes]] = []
    large: list[bytes] = []
    for file in sorted(files):
        entry = _tar_entry(file)
        if len(entry) > _CHUNK_BYTES // 2:
            large += _slices(entry)
        else:
            small.append((hashlib.sha256(os.fsencode(file.name)).digest(), entry))
    *pieces, end = [*_grouped(small, 0), *large] or [b""]
    return _objects([*pieces, end + bytes(2 * tarfile.BLOCKSIZE)])


def pack_graph(text: bytes) -> tuple[str, list[Manifest]]:
    return _objects(_slices(text))


def _tar_entry(file: File) -> bytes:
    header = tarfile.TarInfo(file.name)
    header.size, header.mode = len(file.content), 0o755 if file.executable else 0o644
    return header.tobuf(tarfile.PAX_FORMAT, "utf-8") + file.content + bytes(-header.size % tarfile.BLOCKSIZE)


def _slices(data: bytes) -> list[bytes]:
    return [data[start : start + _CHUNK_BYTES] for start in range(0, len(data), _CHUNK_BYTES)]


def _grouped(entries: list[tuple[bytes, bytes]], bit: int) -> Iterator[bytes]:
    """Halves the entries by one bit of their hash after another, until each group fits."""
    if sum(len(entry) for _, entry in entries) > _CHUNK_BYTES:
        for side in (0, 1):
            yield from _grouped([pair for pair in entries if int.from_bytes(pair[0]) >> bit & 1 == side], bit + 1)
    elif entries:
        yield b"".join(entry for _, entry in entries)


def _objects(pieces: list[bytes]) -> tuple[str, list[Manifest]]:
    objects: dict[str, Manifest] = {}

    def add(data: bytes, parts: list[str]) -> str:
        digest = names.chunk_digest(data, parts)
        objects[digest] = {
            "apiVersion": names.API_VERSION,
            "kind": "DagBundle",
            "metadata": {"name": names.chunk_name(digest)},
            "spec": {"parts": parts} if parts else {"data": base64.b64encode(data).decode()},
        }
        return digest

    # Gzip streams that follow one another are one stream, so each piece is compressed alone.
    digests = [add(gzip.compress(piece, 6, mtime=0), []) for piece in pieces]
    root = digests[0] if len(digests) == 1 else add(b"", digests)
    return root, list(objects.values())
