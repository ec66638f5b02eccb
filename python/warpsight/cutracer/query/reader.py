"""Reading, filtering and selecting records."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ..._errors import warn_of_damage
from ..._options import StrPath
from .._json import loads
from .._records import read_records
from ..types import TraceRecord
from ..validation.compression import detect_compression, existing, open_trace_file

Predicate = Callable[[TraceRecord], bool]


def _integer(text: str) -> int | None:
    try:
        return int(text, 0)
    except ValueError:
        return None


def _condition(clause: str) -> Predicate:
    field, equals, text = (part.strip() for part in clause.partition("="))
    if not equals:
        raise ValueError(f"Invalid filter expression: '{clause}'. Expected format: 'field=value'")
    if not field:
        raise ValueError("Filter field name cannot be empty")
    number = _integer(text)
    values: list[object] = [] if number is None else [number]
    with suppress(json.JSONDecodeError):
        if isinstance(parsed := loads(text), (list, dict, bool)):
            values.append(parsed)

    def holds(record: TraceRecord) -> bool:
        value = record.get(field)
        if not isinstance(value, str):
            return value in values
        # A semicolon ends a clause, so an instruction's own cannot be asked for.
        is_text = value == text or value.removesuffix(";").rstrip() == text
        return is_text or (number is not None and value.startswith("0x") and _integer(value) == number)

    return holds


def _all_of(predicates: list[Predicate]) -> Predicate:
    return predicates[0] if len(predicates) == 1 else lambda record: all(holds(record) for holds in predicates)


def parse_filter_expr(filter_expr: str) -> Predicate:
    """A test for `field=value`, or for several of those with semicolons between."""
    clauses = [clause for clause in map(str.strip, filter_expr.split(";")) if clause]
    if not clauses:
        raise ValueError("Filter expression cannot be empty")
    return _all_of([_condition(clause) for clause in clauses])


def build_filter_predicate(filter_exprs: Iterable[str]) -> Predicate:
    """A test that all the expressions hold."""
    return _all_of([parse_filter_expr(expression) for expression in filter_exprs])


def select_records(
    records: Iterable[TraceRecord], head: int | None = None, tail: int | None = None
) -> list[TraceRecord]:
    """The last `tail` records; or else the first `head`, by default 10."""
    if tail is not None:
        return list(deque(records, tail)) if tail > 0 else []
    return list(islice(records, 10 if head is None else max(head, 0)))


class TraceReader:
    """An NDJSON trace, plain or compressed, or a CLP archive."""

    def __init__(self, file_path: StrPath) -> None:
        self.file_path = existing(file_path)
        self.compression = detect_compression(file_path)

    def iter_records(self, filter_exprs: Iterable[str] | None = None) -> Iterator[TraceRecord]:
        """The header and each record, with its `sass` or `caller`. Damaged lines give one `DamageWarning`."""
        is_wanted = build_filter_predicate(filter_exprs) if filter_exprs else None
        with open_trace_file(self.file_path, "replace") as text:
            records = read_records(text, self.file_path, warn_of_damage)
            yield from filter(is_wanted, records) if is_wanted else records
