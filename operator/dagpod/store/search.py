"""Filters, an order and a page, applied to a query or to a short list in memory.

A filter on a field that the list lacks is refused, since ignoring it would give a wrong answer.
"""

import fnmatch
import glob
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, Self

import sqlalchemy as sa
from pydantic import AwareDatetime, TypeAdapter, ValidationError

from dagpod.model.base import explain
from dagpod.model.errors import Refused
from dagpod.store.columns import Record, Time

COUNTED_AHEAD = 50_000  # A total stops this far past its page's start, which is enough to page on by.
COMPARISONS = {"gte": operator.ge, "lte": operator.le, "gt": operator.gt, "lt": operator.lt}
TESTS = ("prefix_pattern", "pattern", *COMPARISONS)

type Fields = Mapping[str, sa.ColumnElement[Any]]


class Filter(NamedTuple):
    field: str
    values: Sequence[Any]  # Any of them may match.
    test: str = "in"  # Or one of TESTS. A pattern is as for SQL's LIKE, in any case, with `|` between choices.


class Found[T](NamedTuple):
    items: list[T]
    total: int


@dataclass(frozen=True, slots=True)
class Search:
    filters: tuple[Filter, ...] = ()
    order: Sequence[str] = ()  # A `-` in front reverses a field.
    limit: int = 100
    offset: int = 0

    def within(self, *filters: Filter) -> Self:
        return replace(self, filters=self.filters + filters)

    def rows(
        self, connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], fields: Fields, *key: sa.ColumnElement[Any]
    ) -> Found[Record]:
        """`key` breaks ties, so that pages do not overlap."""
        query = query.where(*(_condition(_field(fields, each.field), each) for each in self.filters))
        order = [(_field(fields, name.removeprefix("-")), name.startswith("-")) for name in self.order]
        order += [(column, order[-1][1] if order else False) for column in key]
        page = query.order_by(*(column.desc() if reverse else column for column, reverse in order))
        items = list(connection.execute(page.offset(self.offset).limit(self.limit)))
        if len(items) < self.limit and (items or not self.offset):
            return Found(items, self.offset + len(items))
        counted = query.with_only_columns(sa.literal(1), maintain_column_froms=True).limit(self.offset + COUNTED_AHEAD)
        return Found(items, connection.execute(sa.select(sa.func.count()).select_from(counted.subquery())).scalar_one())

    def among[T](self, items: Iterable[T], fields: Mapping[str, Callable[[T], Any]]) -> Found[T]:
        """A field that gives a list matches if any entry does."""
        chosen = list(items)
        for each in self.filters:
            read, matches = _field(fields, each.field), _matcher(each)
            chosen = [item for item in chosen if any(map(matches, _as_list(read(item))))]
        for name in reversed(self.order):
            read = _field(fields, name.removeprefix("-"))
            chosen.sort(key=lambda item: (read(item) is None, read(item)), reverse=name.startswith("-"))
        return Found(chosen[self.offset : self.offset + self.limit], len(chosen))


def kind_of(column: sa.ColumnElement[Any]) -> type:
    return datetime if isinstance(column.type, Time) else column.type.python_type


def _field[T](fields: Mapping[str, T], name: str) -> T:
    if name not in fields:
        raise Refused(f"this list cannot be filtered or ordered by {name!r}. It has {', '.join(fields)}")
    return fields[name]


def _condition(column: sa.ColumnElement[Any], by: Filter) -> sa.ColumnElement[bool]:
    if by.test.endswith("pattern"):
        return sa.or_(*(sa.cast(column, sa.Text).ilike(pattern, escape="\\") for pattern in _patterns(by, "\\\\")))
    values = _values(by, kind_of(column))
    if by.test in COMPARISONS:
        return sa.or_(*(COMPARISONS[by.test](column, value) for value in values))
    nulls = by.field == "state" and {"none", "no_status"} & set(values)
    return column.in_(values) | column.is_(None) if nulls else column.in_(values)


def _matcher(by: Filter) -> Callable[[Any], bool]:
    if by.test in COMPARISONS:
        raise Refused(f"this list cannot be filtered by {by.field}_{by.test}")
    if by.test == "in":
        wanted = set(map(str, by.values))
        return lambda value: value in _values(by, bool) if isinstance(value, bool) else str(value) in wanted
    globs = [glob.escape(pattern.lower()).replace("%", "*").replace("_", "?") for pattern in _patterns(by, "\\")]
    return lambda value: any(fnmatch.fnmatchcase(str(value).lower(), each) for each in globs)


def _values(by: Filter, kind: type) -> list[Any]:
    try:
        return _adapter(AwareDatetime if kind is datetime else kind).validate_python(by.values)
    except ValidationError as error:
        raise Refused(f"{by.field}: {explain(error).partition(': ')[2]}") from None


def _patterns(by: Filter, backslash: str) -> list[str]:
    choices = [choice.strip().replace("\\", backslash) for value in by.values for choice in str(value).split("|")]
    return ["%" if choice == "~" else f"{'%' if by.test == 'pattern' else ''}{choice}%" for choice in choices]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@cache
def _adapter(kind: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(list[kind])
