"""XComArgs: stand-ins for what a task will return. Passing one to a task makes an edge; the Pod resolves it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from dagpod.sdk import registry
from dagpod.sdk.exceptions import DefinitionError, XComNotFound
from dagpod.sdk.scopes import Scope
from dagpod.sdk.sentinel import NOTSET
from dagpod.sdk.wiring import Wirable

if TYPE_CHECKING:
    from dagpod.sdk.baseoperator import BaseOperator

XCOM_RETURN_KEY = "return_value"

type Length = dict[str, Any]


class Reference:
    """A value that is known only once other tasks have run."""

    def producers(self) -> list[BaseOperator]:
        raise NotImplementedError

    def resolve(self, context: Any) -> Any:
        raise NotImplementedError


class XComArg(Reference, Wirable):
    """`XComArg(task)` is `task.output`."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(PlainXComArg if cls is XComArg else cls)

    @property
    def roots(self) -> Sequence[BaseOperator]:
        return self.producers()

    def length(self) -> Length:
        """How many items it will have, as a Workflow states it."""
        raise NotImplementedError

    def map(self, f: Callable[[Any], Any]) -> XComArg:
        return MapXComArg(self, f)

    def zip(self, *others: XComArg, fillvalue: Any = NOTSET) -> XComArg:
        return ZipXComArg([self, *others], fillvalue)

    def concat(self, *others: XComArg) -> XComArg:
        return ConcatXComArg([self, *others])

    def __iter__(self) -> Iterator[Any]:
        raise DefinitionError("a task's output is not known while the DAG is built: map over it with expand()")


class PlainXComArg(XComArg):
    def __init__(self, operator: BaseOperator, key: str = XCOM_RETURN_KEY) -> None:
        self.operator = operator
        self.key = key

    def __getitem__(self, key: str) -> PlainXComArg:
        if not isinstance(key, str):
            raise DefinitionError(f"a task's output can be indexed only by an XCom key, which is a string, not {key!r}")
        return PlainXComArg(self.operator, key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlainXComArg) and (self.operator, self.key) == (other.operator, other.key)

    def __hash__(self) -> int:
        return hash((self.operator, self.key))

    def __repr__(self) -> str:
        key = "" if self.key == XCOM_RETURN_KEY else f", {self.key!r}"
        return f"XComArg({self.operator!r}{key})"

    def __str__(self) -> str:
        """A template, so that it can stand in an f-string."""
        source = f"task_ids={self.operator.task_id!r}, dag_id={self.operator.dag_id!r}, key={self.key!r}"
        return f"{{{{ task_instance.xcom_pull({source}) }}}}"

    def producers(self) -> list[BaseOperator]:
        return [self.operator]

    def length(self) -> Length:
        if self.key != XCOM_RETURN_KEY:
            raise DefinitionError(
                f"cannot map over the key {self.key!r} of {self.operator.task_id!r}: only over what a task returns"
            )
        return {"task": self.operator.task_id}

    def resolve(self, context: Any) -> Any:
        source = self.operator
        try:
            return context["ti"].output_of(source, self.key)
        except KeyError, IndexError:
            raise  # A value that cannot be read is not a missing one.
        except LookupError:
            if self.key == XCOM_RETURN_KEY or source.multiple_outputs:
                return None
            raise XComNotFound(source.dag_id, source.task_id, self.key) from None

    def as_setup(self) -> Self:
        self.operator.as_setup()
        return self

    def as_teardown(self, **options: Any) -> Self:
        self.operator.as_teardown(**options)
        return self

    def __enter__(self) -> Scope:
        return self.operator.__enter__()

    def __exit__(self, *error: object) -> None:
        registry.open_scopes[-1].__exit__(*error)


class _Derived(XComArg):
    """Made of the items of other XComArgs."""

    def __init__(self, sources: Sequence[XComArg]) -> None:
        for source in sources:
            if not isinstance(source, XComArg):
                raise DefinitionError(f"only tasks' outputs can be zipped or concatenated, not {source!r}")
            source.length()
        self.sources = sources

    def producers(self) -> list[BaseOperator]:
        return [task for source in self.sources for task in source.producers()]

    def _values(self, context: Any) -> list[Sequence[Any]]:
        return [items(source.resolve(context)) for source in self.sources]


class MapXComArg(_Derived):
    def __init__(self, source: XComArg, function: Callable[[Any], Any]) -> None:
        if hasattr(function, "expand"):
            raise DefinitionError("map() takes a plain function, not a @task")
        super().__init__([source])
        self.function = function

    def length(self) -> Length:
        return self.sources[0].length()

    def resolve(self, context: Any) -> Any:
        [values] = self._values(context)
        return _Computed(len(values), lambda index: self.function(values[index]))


class ZipXComArg(_Derived):
    def __init__(self, sources: Sequence[XComArg], fillvalue: Any) -> None:
        super().__init__(sources)
        self.fillvalue = fillvalue

    def length(self) -> Length:
        return {"min" if self.fillvalue is NOTSET else "max": [source.length() for source in self.sources]}

    def resolve(self, context: Any) -> Any:
        columns = self._values(context)
        count = (min if self.fillvalue is NOTSET else max)(map(len, columns))
        return _Computed(
            count, lambda index: tuple(column[index] if index < len(column) else self.fillvalue for column in columns)
        )


class ConcatXComArg(_Derived):
    def length(self) -> Length:
        return {"sum": [source.length() for source in self.sources]}

    def resolve(self, context: Any) -> Any:
        parts = self._values(context)

        def item(index: int) -> Any:
            for part in parts:
                if index < len(part):
                    break
                index -= len(part)
            return part[index]

        return _Computed(sum(map(len, parts)), item)


class _Computed(Sequence[Any]):
    """Works an item out only when it is read, so that an error or a skip in one leaves the other indexes alone."""

    def __init__(self, count: int, item: Callable[[int], Any]) -> None:
        self._indexes, self._item = range(count), item

    def __len__(self) -> int:
        return len(self._indexes)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._indexes[index]
        return [self._item(each) for each in chosen] if isinstance(chosen, range) else self._item(chosen)

    def __iter__(self) -> Iterator[Any]:
        return map(self._item, self._indexes)

    def __repr__(self) -> str:
        return repr(list(self))


def items(value: Any) -> Sequence[Any]:
    """What mapping goes over: a list's items, or a dict's pairs."""
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return value
    raise DefinitionError(f"only a list or a dict can be mapped over, not {type(value).__name__}")


def producers(value: Any) -> list[BaseOperator]:
    """The tasks whose output stands anywhere in an argument."""
    found: list[BaseOperator] = []
    pending, seen = [value], {}
    while pending:
        value = pending.pop()
        if isinstance(value, str | int | None) or id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, Reference):
            found += value.producers()
        elif isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list | tuple | set):
            pending += value
        elif isinstance(fields := getattr(type(value), "template_fields", None), list | tuple):
            pending += (getattr(value, field, None) for field in fields)
    return found
