"""Typed attributes over the documents that the command prints as JSON."""

import functools
import typing
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any


@functools.cache
def _declared(record: type) -> dict[str, Any]:
    return typing.get_type_hints(record)


def _typed(value: Any, hint: Any) -> Any:
    """Wraps the objects in `value` in the Record that `hint` names, however deep in unions and lists."""
    if isinstance(value, list):
        return [_typed(item, hint) for item in value]
    if not isinstance(value, dict):
        return value
    if arguments := typing.get_args(hint):
        return _typed(value, arguments[0])
    return hint(value) if isinstance(hint, type) and issubclass(hint, Record) else value


class Record(Mapping[str, Any]):
    """Each key of the JSON document is an attribute, and an item. `dict(record)` is the document itself."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        self._document = document

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._document)

    def __len__(self) -> int:
        return len(self._document)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._document!r})"

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_declared(type(self)), *self._document})

    def reason(self, key: str) -> str | None:
        """Why `key` is None, such as "not_supported"; None where it has a value."""
        if key not in self._document:
            return "not_requested"
        return (
            None if self._document[key] is not None else str(self._document.get("unavailable", {}).get(key, "unknown"))
        )

    if not TYPE_CHECKING:  # so that a type checker still catches a misspelt attribute

        def __getattr__(self, key: str) -> Any:
            hints = _declared(type(self))
            if key.startswith("_") or (key not in hints and key not in self._document):
                raise AttributeError(f"{type(self).__name__} has no {key!r}")
            # The document leaves out a flag that is false.
            return _typed(self._document.get(key, False if hints.get(key) is bool else None), hints.get(key))


class Problem(Record):
    source: str
    code: str
    message: str
    remedy: str | None
    library_version: str | None
