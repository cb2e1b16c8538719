"""The page and its files. They hold no data, so they are served to anyone; all else needs a token.

The files' folder is named by their digest, so a browser keeps them for good and never mixes two releases.
"""

import gzip
import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

_FOLDER = Path(__file__).with_name("static")
_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}
_LINKS = {".css": "stylesheet", ".js": "modulepreload"}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "font", "connect")),
    *(f"{name} 'none'" for name in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    "require-trusted-types-for 'script'",  # The browser then refuses to parse any string as HTML.
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True, slots=True)
class _Site:
    page: str
    files: dict[str, bytes]  # Gzipped, by their path below static/.


@cache
def _site() -> _Site:
    paths = sorted(path for path in _FOLDER.rglob("*") if path.suffix in _TYPES)
    files = {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in paths}
    digest = hashlib.sha256(b"".join(files.values())).hexdigest()[:12]
    links = [
        f'<link rel="{relation}" href="static/{digest}/{name}" />'
        for name in files
        if (relation := _LINKS.get(Path(name).suffix))
    ]
    page = Template((_FOLDER / "index.html").read_text(encoding="utf-8"))
    return _Site(
        page.substitute(assets=f"static/{digest}", links="".join(links)),
        {f"{digest}/{name}": gzip.compress(data) for name, data in files.items()},
    )


@router.get("/")
@router.get("/ui")
async def entrance() -> Response:
    return RedirectResponse("ui/")


@router.get("/ui/")
def page() -> Response:
    return Response(_site().page, headers=_HEADERS | {"Cache-Control": "no-store"}, media_type="text/html")


@router.get("/ui/static/{name:path}")
def file(name: str, request: Request) -> Response:
    if (data := _site().files.get(name)) is None:
        raise HTTPException(404, "this release has no such file: load the page again")
    headers = _HEADERS | {"Cache-Control": "max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
    else:
        data = gzip.decompress(data)
    return Response(data, headers=headers, media_type=_TYPES[Path(name).suffix])
