"""EmailOperator."""

from typing import Any

from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.runtime.email import Addresses, send_email


class EmailOperator(BaseOperator):
    template_fields = ("to", "subject", "html_content", "files", "cc", "bcc", "from_email")
    template_ext = (".html",)

    def __init__(
        self,
        *,
        to: Addresses,
        subject: str,
        html_content: str,
        files: list[str] | None = None,
        cc: Addresses = None,
        bcc: Addresses = None,
        from_email: str | None = None,
        mime_subtype: str = "mixed",
        mime_charset: str = "utf-8",
        conn_id: str | None = None,
        custom_headers: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.to, self.cc, self.bcc, self.from_email = to, cc, bcc, from_email
        self.subject, self.html_content, self.files = subject, html_content, files or []
        self.mime_subtype, self.mime_charset = mime_subtype, mime_charset
        self.conn_id, self.custom_headers = conn_id, custom_headers

    def execute(self, context: Any) -> None:
        names = (*EmailOperator.template_fields, "mime_subtype", "mime_charset", "conn_id", "custom_headers")
        send_email(**{name: getattr(self, name) for name in names})
