"""What a task or a group is mapped over: how many instances that makes, and which values each one gets."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.xcom_arg import Length, Reference, XComArg, items, producers

if TYPE_CHECKING:
    from dagpod.sdk.baseoperator import BaseOperator


class Expansion:
    value: Any

    def length(self) -> Length:
        raise NotImplementedError

    def known_names(self) -> set[str]:
        """The arguments that it sets, as far as the DAG file says."""
        raise NotImplementedError

    def pick(self, context: Any) -> tuple[dict[str, Any], set[str]]:
        """The arguments of this instance, and which of them are tasks' output and so not templates."""
        raise NotImplementedError

    def producers(self) -> list[BaseOperator]:
        return producers(self.value)

    def sources(self) -> list[BaseOperator]:
        """The producers that its length depends on."""
        mapped = self.value.values() if isinstance(self.value, dict) else [self.value]
        return producers([source for source in mapped if isinstance(source, XComArg)])


class Product(Expansion):
    """`expand(a=..., b=...)`: every combination, the last argument changing fastest."""

    def __init__(self, value: dict[str, Any]) -> None:
        if not value:
            raise DefinitionError("expand() needs at least one argument to map over")
        for name, source in value.items():
            if not isinstance(source, XComArg | Mapping | Sequence) or isinstance(source, str | bytes):
                kind = type(source).__name__
                raise DefinitionError(f"expand() maps over a list, a dict or a task's output, but {name} is a {kind}")
        self.value = value

    def length(self) -> Length:
        lengths = [_length(source) for source in self.value.values()]
        return lengths[0] if len(lengths) == 1 else {"product": lengths}

    def known_names(self) -> set[str]:
        return set(self.value)

    def pick(self, context: Any) -> tuple[dict[str, Any], set[str]]:
        index, picked = context["ti"].map_index, {}
        for name, source in reversed(self.value.items()):
            values = items(_resolved(source, context))
            index, position = divmod(index, len(values))
            picked[name] = values[position]
        outputs = {name for name, source in self.value.items() if isinstance(source, XComArg)}
        return dict(reversed(picked.items())), outputs


class Rows(Expansion):
    """`expand_kwargs([{...}, {...}])`: one instance for each dict."""

    def __init__(self, value: Any) -> None:
        is_list = isinstance(value, Sequence) and all(isinstance(row, Mapping | XComArg) for row in value)
        if not is_list and not isinstance(value, XComArg):
            raise DefinitionError("expand_kwargs() maps over a list of dicts or a task's output")
        self.value = value

    def length(self) -> Length:
        return _length(self.value)

    def known_names(self) -> set[str]:
        rows = [] if isinstance(self.value, XComArg) else self.value
        return {name for row in rows if isinstance(row, Mapping) for name in row}

    def pick(self, context: Any) -> tuple[dict[str, Any], set[str]]:
        written = items(_resolved(self.value, context))[context["ti"].map_index]
        row = _resolved(written, context)
        if not isinstance(row, Mapping) or not all(isinstance(name, str) for name in row):
            raise DefinitionError(f"expand_kwargs() needs dicts with string keys, but got a {type(row).__name__}")
        if isinstance(self.value, XComArg) or isinstance(written, XComArg):
            return dict(row), set(row)
        outputs = {name for name, value in row.items() if isinstance(value, XComArg)}
        return {name: _resolved(value, context) for name, value in row.items()}, outputs


class MappedArgument(Reference):
    """An argument of a mapped group's function: it stands for this index's value."""

    def __init__(self, expansion: Expansion, name: str) -> None:
        self._expansion, self._name = expansion, name

    def producers(self) -> list[BaseOperator]:
        return self._expansion.producers()

    def resolve(self, context: Any) -> Any:
        return _resolved(self._expansion.pick(context)[0][self._name], context)

    def __repr__(self) -> str:
        return f"<the mapped argument {self._name}>"


def _length(source: Any) -> Length:
    return source.length() if isinstance(source, XComArg) else {"count": len(source)}


def _resolved(value: Any, context: Any) -> Any:
    return value.resolve(context) if isinstance(value, Reference) else value
