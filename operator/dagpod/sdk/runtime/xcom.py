"""Reading XComs. Airflow 2 and 3 answer the same `xcom_pull` differently, so each has its function."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from dagpod.sdk.runtime import serde, session
from dagpod.sdk.runtime.dagrun import listed

if TYPE_CHECKING:
    from dagpod.wire.messages import XCom as Row
    from dagpod.wire.messages import XComQuery

XCOM_RETURN_KEY = "return_value"
UNSET: Any = object()
_PAGE = 100


def rows(query: XComQuery) -> Iterator[Row]:
    for offset in count(0, _PAGE):
        page = session.current().pull({**query, "offset": offset, "limit": _PAGE})
        yield from page
        if len(page) < _PAGE:
            return


def first(query: XComQuery) -> Row | None:
    return next(iter(session.current().pull({**query, "limit": 1})), None)


class LazyXComSequence(Sequence[Any]):
    """What the instances of a mapped task pushed, by map index. A value is fetched only when it is read."""

    def __init__(self, query: XComQuery) -> None:
        self._query = query

    def __repr__(self) -> str:
        return f"LazyXComSequence([{len(self)} items])"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | LazyXComSequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        return list, (list(self),)

    @cached_property
    def _length(self) -> int:
        return len(session.current().pull({**self._query, "without_values": True}))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return (serde.decode(row["value"]) for row in rows(self._query))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        offset = index + len(self) if index < 0 else index
        row = first({**self._query, "offset": offset}) if offset >= 0 else None
        if row is None:
            raise IndexError(f"there is no mapped value at {index}")
        return serde.decode(row["value"])


def pull_as_2(query: XComQuery, task_ids: str | Iterable[str] | None, map_indexes: Any, default: Any) -> Any:
    """No task means any task, and what is missing is left out."""
    map_indexes = None if map_indexes is UNSET else map_indexes
    if task_ids is not None:
        query["task_ids"] = listed(task_ids)
    if map_indexes is not None:
        query["map_indexes"] = listed(map_indexes)
    if (task_ids is None or isinstance(task_ids, str)) and not isinstance(map_indexes, Iterable):
        row = first({**query, "newest_first": True})
        if row is None:
            return default
        if map_indexes is not None or row["map_index"] < 0:
            return serde.decode(row["value"])
        return LazyXComSequence(query)
    tasks = {task_id: place for place, task_id in enumerate(query.get("task_ids", ()))}
    indexes = {index: place for place, index in enumerate(query.get("map_indexes", ()))}
    found = sorted(rows(query), key=lambda row: (tasks.get(row["task_id"], 0), indexes.get(row["map_index"], 0)))
    return [serde.decode(row["value"]) for row in found]


def pull_as_3(query: XComQuery, task_ids: str | Iterable[str], map_indexes: Any, default: Any) -> Any:
    """What is missing keeps its place, and one task with one value gives that value, mapped or not."""
    values: list[Any] = []
    for task_id in listed(task_ids):
        query["task_ids"] = [task_id]
        if map_indexes is UNSET:
            values += [serde.decode(row["value"]) for row in rows(query)] or [None]
            continue
        for index in listed(map_indexes):
            row = first({**query, "map_indexes": [-1 if index is None else index]})
            values.append(default if row is None or row["value"] is None else serde.decode(row["value"]))
    single = isinstance(task_ids, str) and not isinstance(map_indexes, Iterable) and len(values) == 1
    return values[0] if single else values


class XCom:
    @staticmethod
    def get_one(
        *,
        key: str = XCOM_RETURN_KEY,
        dag_id: str,
        task_id: str,
        run_id: str,
        map_index: int | None = None,
        include_prior_dates: bool = False,
    ) -> Any:
        query: XComQuery = {"key": key, "dag_id": dag_id, "run_id": run_id, "include_prior_dates": include_prior_dates}
        if map_index is not None:
            query["map_indexes"] = [map_index]
        row = first({**query, "task_ids": [task_id]})
        return row and serde.decode(row["value"])

    @staticmethod
    def get_value(*, ti_key: Any, key: str = XCOM_RETURN_KEY) -> Any:
        return XCom.get_one(
            key=key, dag_id=ti_key.dag_id, task_id=ti_key.task_id, run_id=ti_key.run_id, map_index=ti_key.map_index
        )
