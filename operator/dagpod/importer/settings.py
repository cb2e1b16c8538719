"""Airflow's pools, Variables and Connections, each as the body of the request that stores it in dagpod."""

from dataclasses import dataclass

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from dagpod.importer.source import Source, Unreadable
from dagpod.model.base import Json
from dagpod.store.columns import Record
from dagpod.wire import connections

KEY_VARIABLE = "AIRFLOW__CORE__FERNET_KEY"

type Entries = dict[str, Json | None]  # By name. None for one that the key does not open.


@dataclass(frozen=True)
class Settings:
    pools: Entries
    variables: Entries
    connections: Entries


class _Keys:
    """As in airflow.cfg: one key, or several with commas between them while it is being rotated."""

    def __init__(self, text: str) -> None:
        try:
            keys = [Fernet(key.strip(" \t\r\n'\"")) for key in text.split(",") if key.strip()]
        except ValueError:
            raise Unreadable("that is not a Fernet key: expected 44 characters of base64, as in airflow.cfg") from None
        self._fernet = MultiFernet(keys) if keys else None
        self.opened = self.refused = 0

    def open(self, row: Record, **flags: str) -> Json | None:
        """The row's fields. Each keyword is a field that may be encrypted, with the field that says if it is."""
        fields = row._asdict()
        for name, flag in flags.items():
            if fields.pop(flag) and fields[name]:
                if self._fernet is None:
                    raise Unreadable(
                        f"Variables or Connections are encrypted: give Airflow's Fernet key in {KEY_VARIABLE} or "
                        "with --fernet-key-file, or leave them out with --only history,pools"
                    )
                try:
                    fields[name] = self._fernet.decrypt(fields[name]).decode()
                except InvalidToken, ValueError:
                    self.refused += 1
                    return None
                self.opened += 1
        return fields


def read(source: Source, parts: set[str], key_text: str) -> Settings:
    """Of those that are in `parts`."""
    keys, found = _Keys(key_text), Settings({}, {}, {})

    def rows(part: str, table: str, names: str) -> list[Record]:
        with source.snapshot() as connection:
            return (
                sorted(connection.execute(source.select(table, names)), key=lambda row: row[0]) if part in parts else []
            )

    for row in rows("pools", "slot_pool", "pool slots description"):
        found.pools[row.pool] = {"slots": row.slots, "description": row.description}
    for row in rows("variables", "variable", "key val description is_encrypted"):
        fields = keys.open(row, val="is_encrypted")
        found.variables[row.key] = fields and {"value": fields["val"] or "", "description": row.description}
    names = f"conn_id {' '.join(connections.FIELDS)} is_encrypted is_extra_encrypted"
    for row in rows("connections", "connection", names):
        fields = keys.open(row, password="is_encrypted", extra="is_extra_encrypted")
        found.connections[row.conn_id] = fields and {name: fields[name] for name in connections.FIELDS}
    if keys.refused and not keys.opened:
        raise Unreadable("this is the wrong Fernet key: it opens none of the encrypted values. Nothing was imported")
    return found
