"""Records in the layouts of `query`, without a final line feed."""

import csv
import io
from collections.abc import Sequence

from .._json import dumps
from ..types import TraceRecord

DEFAULT_FIELDS = ["warp", "pc", "sass"]


def format_value(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(str, value))}]"
    if isinstance(value, (bool, dict)):
        return dumps(value)
    return "" if value is None else str(value)


def get_display_fields(records: Sequence[TraceRecord], requested_fields: str | None = None) -> list[str]:
    """The names between commas; or, for none, `*` or `all`, every key in the order met."""
    if requested_fields and requested_fields.strip() not in ("*", "all"):
        return [name.strip() for name in requested_fields.split(",")]
    return list({key: None for record in records for key in record}) if records else list(DEFAULT_FIELDS)


def _cells(records: Sequence[TraceRecord], fields: Sequence[str]) -> list[list[str]]:
    return [[format_value(record.get(field)) for field in fields] for record in records]


def _only(record: TraceRecord, fields: Sequence[str]) -> TraceRecord:
    return {field: record[field] for field in fields if field in record}


def format_records_table(records: Sequence[TraceRecord], fields: Sequence[str], show_header: bool = True) -> str:
    if not records:
        return "No records found."
    rows = [[field.upper() for field in fields]] * show_header + _cells(records, fields)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)) for row in rows)


def format_records_json(records: Sequence[TraceRecord], fields: Sequence[str]) -> str:
    return dumps([_only(record, fields) for record in records], indent=True)


def format_records_ndjson(records: Sequence[TraceRecord], fields: Sequence[str] | None = None) -> str:
    return "\n".join(dumps(_only(record, fields) if fields else record) for record in records)


def format_records_csv(records: Sequence[TraceRecord], fields: Sequence[str], show_header: bool = True) -> str:
    text = io.StringIO()
    if records:
        csv.writer(text, lineterminator="\n").writerows([list(fields)] * show_header + _cells(records, fields))
    return text.getvalue().removesuffix("\n")
