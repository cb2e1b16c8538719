"""Sends mail from a task, with Airflow's settings: AIRFLOW__SMTP__* in the environment, under an SMTP Connection."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from dagpod.sdk.exceptions import AirflowException, AirflowNotFoundException
from dagpod.sdk.runtime.connection import Connection
from dagpod.sdk.runtime.masking import mask_secret
from dagpod.sdk.runtime.output import say

DEFAULT_CONNECTION = "smtp_default"
type Addresses = str | Iterable[str] | None


def get_email_address_list(addresses: Addresses) -> list[str]:
    parts = re.split("[,;]", addresses) if isinstance(addresses, str) else addresses or ()
    return [part.strip() for part in parts if part.strip()]


def _settings(conn_id: str | None) -> dict[str, Any]:
    prefix = "AIRFLOW__SMTP__SMTP_"
    found: dict[str, Any] = {k.removeprefix(prefix).lower(): v for k, v in os.environ.items() if k.startswith(prefix)}
    mask_secret(found)
    with suppress(*([AirflowNotFoundException] if conn_id in (None, DEFAULT_CONNECTION) else [])):
        conn = Connection.get(conn_id or DEFAULT_CONNECTION)
        extra = conn.extra_dejson
        given = {"host": conn.host, "port": conn.port, "user": conn.login, "password": conn.password}
        given |= {"mail_from": extra.get("from_email"), "timeout": extra.get("timeout")}
        found |= {name: value for name, value in given.items() if value}
        for name, switch in (("starttls", "disable_tls"), ("ssl", "disable_ssl")):
            if switch in extra:
                found[name] = not _is_on(extra[switch])
    if not found.get("host"):
        raise AirflowException(f"no mail server is set: add the Connection {DEFAULT_CONNECTION!r}, or {prefix}HOST")
    return found


def _is_on(value: object) -> bool:
    return str(value).lower() in ("true", "t", "1")


def send_email(
    to: Addresses,
    subject: str,
    html_content: str,
    files: Iterable[str] | None = None,
    dryrun: bool = False,
    cc: Addresses = None,
    bcc: Addresses = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str | None = None,
    custom_headers: dict[str, Any] | None = None,
    from_email: str | None = None,
) -> None:
    import smtplib
    import ssl
    from email.message import EmailMessage
    from email.utils import formatdate
    from mimetypes import guess_file_type

    settings = _settings(conn_id)
    message = EmailMessage()
    message["Subject"] = " ".join(subject.splitlines())
    message["From"] = from_email or settings.get("mail_from") or settings.get("user") or "dagpod@localhost"
    message["Date"] = formatdate()
    for header, addresses in (("To", to), ("Cc", cc), ("Bcc", bcc)):
        if found := get_email_address_list(addresses):
            message[header] = ", ".join(found)
    for header, value in (custom_headers or {}).items():
        message[header] = value
    message.set_content(html_content, "html", mime_charset)
    message.make_mixed()
    for path in map(Path, files or ()):
        kind, _, subtype = (guess_file_type(path)[0] or "application/octet-stream").partition("/")
        message.add_attachment(path.read_bytes(), kind, subtype, filename=path.name, cid=f"<{path.name}>")
    message.set_type(f"multipart/{mime_subtype}")
    if dryrun:
        return
    port, tls = int(settings.get("port", 25)), ssl.create_default_context()
    address: dict[str, Any] = {"host": settings["host"], "port": port, "timeout": float(settings.get("timeout", 30))}
    wrapped = _is_on(settings.get("ssl", port == smtplib.SMTP_SSL_PORT))
    with smtplib.SMTP_SSL(**address, context=tls) if wrapped else smtplib.SMTP(**address) as server:
        if not wrapped and _is_on(settings.get("starttls", True)):
            server.starttls(context=tls)
        if settings.get("user") and settings.get("password"):
            server.login(settings["user"], settings["password"])
        server.send_message(message)
    say(f"Sent mail to {message['To']}")
