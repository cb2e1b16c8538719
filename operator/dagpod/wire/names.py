"""From ids, which may be long, mixed-case or non-Latin, to Kubernetes names and label values.

An id that is valid as it stands is kept, so that people can type it. Any other becomes a slug
plus a hash of the whole id, so that ids which differ only in case or punctuation stay distinct.
"""

import hashlib
import re

GROUP = "dagpod.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

WORKFLOW_LABEL = f"{GROUP}/workflow"
RUN_LABEL = f"{GROUP}/run"
TASK_LABEL = f"{GROUP}/task"

_LENGTH = 63
_NAME = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_LABEL = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")


def derived_name(readable: str, *identity: object) -> str:
    """A name that starts like `readable` and is unique to `identity`."""
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:10]
    slug = re.sub(r"[^a-z0-9]+", "-", readable.lower())[: _LENGTH - len(digest) - 1].strip("-")
    return f"{slug}-{digest}" if slug else digest


def object_name(identifier: str) -> str:
    return identifier if _NAME.fullmatch(identifier) else derived_name(identifier, identifier)


def label_value(identifier: str) -> str:
    return identifier if _LABEL.fullmatch(identifier) else derived_name(identifier, identifier)


def chunk_digest(data: bytes, parts: list[str]) -> str:
    """The address of a DagBundle, whose content is its own data followed by that of each part."""
    return hashlib.sha256(",".join(parts).encode() + b"\n" + data).hexdigest()


def chunk_name(digest: str) -> str:
    return f"code-{digest[:40]}"
