"""What an analysis returns."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from . import _display, _native
from ._arrow import ArrowRows
from ._errors import warn_of_damage
from ._options import positive

_TEXT, _JSON, _CSV = range(3)  # ws_output
_ROWS_AT_A_TIME = 4096


@dataclass(frozen=True)
class Input:
    """A trace that was read."""

    path: str
    format: str
    records: int


@dataclass(frozen=True)
class Finding:
    """A diagnosis of the traced program. `table` and `row` are its evidence."""

    code: str
    severity: Literal["info", "warning", "error"]
    message: str
    advice: str | None
    table: str | None
    row: int | None


@dataclass(frozen=True)
class Damage:
    """A warning about the input: one kind of damage, where it was met first, and how often."""

    code: str
    message: str
    count: int
    path: str


class Table(ArrowRows):
    """Rows with typed columns. `table[0]` is a row as a dict, and `table["name"]` a column as a list."""

    def __init__(
        self,
        handle: _native.ResultHandle,
        inputs: list[Input],
        index: int,
        description: tuple[str, int, list[tuple[str, str]], list[str]],
    ) -> None:
        self._handle, self._inputs, self._index = handle, inputs, index
        self.name, self._length, columns, self.notes = description
        self.columns = dict(columns)
        """The type of each: id, count, time, bytes, share, address, text, quantity, real or any."""

    def __len__(self) -> int:
        return self._length

    def _rows(self, first: int, count: int) -> list[dict[str, Any]]:
        count = min(count, len(self) - first)
        cells = [_native.table_column(self._handle, self._index, i, first, count) for i in range(len(self.columns))]
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*cells, strict=True)]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for first in range(0, len(self), _ROWS_AT_A_TIME):
            yield from self._rows(first, _ROWS_AT_A_TIME)

    def __getitem__(self, key: int | slice | str) -> Any:
        if isinstance(key, slice):
            return [self[row] for row in range(len(self))[key]]
        if not isinstance(key, str):
            if not -len(self) <= operator.index(key) < len(self):
                raise IndexError(f"the table {self.name!r} has no row {key}; it has {len(self)}")
            return self._rows(key % len(self), 1)[0]
        if key not in self.columns:
            raise KeyError(f"the table {self.name!r} has no column {key!r}; it has {', '.join(self.columns)}")
        return _native.table_column(self._handle, self._index, list(self.columns).index(key), 0, len(self))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.table_export(self._handle, self._index)

    def _input_paths(self) -> Iterable[str]:
        return (source.path for source in self._inputs)

    def to_csv(self, *, top: int | None = None) -> str:
        """As `--csv` writes it."""
        return _native.result_render(self._handle, _CSV, self.name, positive("top", top), 0, False)

    def __repr__(self) -> str:
        return _display.table_as_text(self)

    def _repr_html_(self) -> str:
        return _display.table_as_html(self)


class _Tables(dict[str, Table]):
    def __missing__(self, name: str) -> Table:
        raise KeyError(f"there is no table {name!r}; there are {', '.join(self) or 'none'}")

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name!r}: <{_display.extent(table)}>" for name, table in self.items()) + "}"


class Result:
    """Tables by name, findings about the traced program, and warnings about the input."""

    def __init__(self, handle: _native.ResultHandle) -> None:
        self._handle = handle
        inputs, tables, findings, warnings = _native.result_describe(handle)
        self.inputs = [Input(*fields) for fields in inputs]
        self.tables: Mapping[str, Table] = _Tables(
            (table[0], Table(handle, self.inputs, index, table)) for index, table in enumerate(tables)
        )
        self.findings = [Finding(*fields) for fields in findings]
        self.warnings = [Damage(*fields) for fields in warnings]

    def to_text(self, *, top: int | None = None, width: int | None = None, color: bool = False) -> str:
        """As the command shows it on a terminal."""
        return _native.result_render(self._handle, _TEXT, None, positive("top", top), positive("width", width), color)

    def to_json(self, *, top: int | None = None) -> str:
        """As `--json` writes it."""
        return _native.result_render(self._handle, _JSON, None, positive("top", top), 0, False)

    def __repr__(self) -> str:
        return self.to_text().rstrip("\n")

    def _repr_html_(self) -> str:
        return _display.result_as_html(self)


def announce(result: Result) -> Result:
    """Issues its warnings, as the command prints them."""
    for damage in result.warnings:
        warn_of_damage(_display.visible(f"{damage.path}: {damage.message}"))
    return result
