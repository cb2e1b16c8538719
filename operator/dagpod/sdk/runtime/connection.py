"""Connections, in Airflow's URI and JSON forms. Making one registers its secrets for masking."""

import json
import os
from contextlib import suppress
from typing import Any, Self
from urllib.parse import quote, urlencode

from dagpod.sdk.exceptions import AirflowException, AirflowNotFoundException
from dagpod.sdk.runtime import backend
from dagpod.sdk.runtime.masking import mask_secret
from dagpod.wire.connections import FIELDS, WHOLE_EXTRA, read_uri, type_of


class Connection:
    EXTRA_KEY = WHOLE_EXTRA

    def __init__(
        self,
        conn_id: str | None = None,
        conn_type: str | None = None,
        description: str | None = None,
        host: str | None = None,
        login: str | None = None,
        password: str | None = None,
        schema: str | None = None,
        port: int | None = None,
        extra: str | dict[str, Any] | None = None,
        uri: str | None = None,
    ) -> None:
        self.conn_id = conn_id
        self.conn_type = conn_type
        self.description = description
        self.host = host
        self.login = login
        self.password = password
        self.schema = schema
        self.port = port
        self.extra = extra if extra is None or isinstance(extra, str) else json.dumps(extra)
        if uri:
            if any((conn_type, host, login, password, schema, port, extra)):
                raise AirflowException("give a Connection either a uri or its parts, not both")
            self._read_uri(uri.strip())
        if self.password:
            mask_secret(str(self.password))
        with suppress(ValueError):
            mask_secret(json.loads(self.extra or "{}"), "extra")

    def __repr__(self) -> str:
        return self.conn_id or ""

    @classmethod
    def get(cls, conn_id: str) -> Self:
        text = os.environ.get(backend.CONNECTION_PREFIX + conn_id.upper()) or backend.current().get_connection(conn_id)
        if text is None:
            raise AirflowNotFoundException(f"The conn_id `{conn_id}` isn't defined")
        return cls.parse(conn_id, text)

    get_connection_from_secrets = get

    @classmethod
    async def async_get(cls, conn_id: str) -> Self:
        return cls.get(conn_id)

    @classmethod
    def parse(cls, conn_id: str, text: str) -> Self:
        try:
            return cls.from_json(text, conn_id) if text.lstrip().startswith("{") else cls(conn_id, uri=text)
        except ValueError, TypeError:
            # The parser's own message would quote the text, and so the password.
            raise AirflowException(
                f"the Connection {conn_id!r} is neither Airflow's JSON form nor a URI with its special characters"
                " percent-encoded"
            ) from None

    @classmethod
    def from_uri(cls, uri: str, conn_id: str) -> Self:
        return cls(conn_id, uri=uri)

    @classmethod
    def from_json(cls, value: str, conn_id: str | None = None) -> Self:
        fields = json.loads(value)
        fields["conn_id"] = conn_id or fields.get("conn_id")
        fields["port"] = int(fields["port"]) if fields.get("port") else None
        fields["conn_type"] = type_of(fields.get("conn_type") or "") or None
        return cls(**fields)

    def _read_uri(self, uri: str) -> None:
        fields = read_uri(uri)
        mask_secret(fields.pop("quoted_password"))
        vars(self).update(fields)

    def get_uri(self) -> str:
        protocol, separator, host = (self.host or "").rpartition("://")
        user = quote(self.login or "", safe="")
        if self.password is not None:
            user += ":" + quote(self.password, safe="")
        uri = f"{(self.conn_type or '').lower().replace('_', '-')}://{protocol}{separator}"
        uri += f"{user}@" if user else ""
        uri += quote(host, safe="") + (f":{self.port}" if self.port else "")
        uri += f"/{quote(self.schema, safe='')}" if self.schema else ""
        if self.extra:
            extra = self.extra_dejson
            flat = extra and all(isinstance(value, str) for value in extra.values())
            uri += ("?" if self.schema else "/?") + urlencode(extra if flat else {WHOLE_EXTRA: self.extra})
        return uri

    @property
    def extra_dejson(self) -> dict[str, Any]:
        return self.get_extra_dejson()

    def get_extra_dejson(self, nested: bool = False) -> dict[str, Any]:
        """The extra as a dictionary, which is empty if it is not JSON. `nested` also parses the strings in it."""
        extra: dict[str, Any] = {}
        with suppress(ValueError):
            extra = json.loads(self.extra or "{}")
        for key, value in extra.items() if nested else ():
            with suppress(ValueError, TypeError):
                extra[key] = json.loads(value)
        mask_secret(extra, "extra")
        return extra

    def get_password(self) -> str | None:
        return self.password

    def set_password(self, value: str | None) -> None:
        mask_secret(value)
        self.password = value

    def get_extra(self) -> str | None:
        return self.extra

    def set_extra(self, value: str | None) -> None:
        self.extra = value

    def to_dict(self, *, prune_empty: bool = False, validate: bool = True) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("conn_id", *FIELDS)} | {"extra": self.extra_dejson}
        return {name: value for name, value in fields.items() if not prune_empty or value not in (None, {})}

    def as_json(self) -> str:
        return json.dumps({name: value for name, value in self.to_dict(prune_empty=True).items() if name in FIELDS})

    def get_hook(self, *, hook_params: dict[str, Any] | None = None) -> Any:
        from dagpod.sdk.runtime.hooks import hook_class

        hook = hook_class(self.conn_type)
        return hook(**{hook.conn_name_attr: self.conn_id}, **(hook_params or {}))
