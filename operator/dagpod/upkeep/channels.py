"""Mail and webhooks. Only the operator's own settings name a server: a DAG cannot make it call one."""

import html
import json
import smtplib
import ssl
import urllib.request
from collections.abc import Callable
from email.message import EmailMessage
from email.utils import formatdate
from functools import partial

from dagpod.model.operations import Alerting, Smtp, Webhook
from dagpod.upkeep.alerts import Alert

_TIMEOUT = 15


def channels_for(alert: Alert, settings: Alerting) -> dict[str, Callable[[], None]]:
    """The ways that an alert has to go, by name."""
    found: dict[str, Callable[[], None]] = {
        f"webhook {hook.name}": partial(_post, hook, alert)
        for hook in settings.webhooks
        if alert.kind in hook.events and (not hook.namespaces or alert.fields.get("namespace") in hook.namespaces)
    }
    if alert.recipients and settings.smtp.host:
        found["mail"] = partial(_mail, settings.smtp, alert)
    return found


def _mail(smtp: Smtp, alert: Alert) -> None:
    message = EmailMessage()
    message["Subject"] = " ".join(f"[dagpod] {alert.headline}".split())
    message["From"] = smtp.sender
    message["To"] = ", ".join(" ".join(address.split()) for address in alert.recipients)
    message["Date"] = formatdate()
    message["Message-ID"] = f"<{alert.id}@dagpod.invalid>"
    message.set_content(alert.text)
    context = ssl.create_default_context()
    connect = partial(smtplib.SMTP_SSL, context=context) if smtp.security == "TLS" else partial(smtplib.SMTP)
    with connect(smtp.host, smtp.port, timeout=_TIMEOUT) as server:
        if smtp.security == "STARTTLS":
            server.starttls(context=context)
        if smtp.user:
            server.login(smtp.user, smtp.password.get_secret_value())
        server.send_message(message)


def _post(hook: Webhook, alert: Alert) -> None:
    # Chat services show `text`, and would take <...> in it for a mention or a link.
    body = {"id": alert.id, "event": alert.kind, "text": html.escape(alert.text, quote=False), **alert.fields}
    headers = {"Content-Type": "application/json", "User-Agent": "dagpod"}
    request = urllib.request.Request(hook.url.get_secret_value(), json.dumps(body).encode(), headers)
    urllib.request.urlopen(request, timeout=_TIMEOUT).close()
