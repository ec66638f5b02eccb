"""Whether a text trace and an NDJSON trace hold the same run. Order is not compared, since it varies."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._options import StrPath
from ...validation import compare_trace_formats, get_trace_statistics
from .._records import read_records
from ..types import TraceRecord
from .compression import existing, iter_lines, open_text
from .text_validator import parse_header

__all__ = ["compare_record_counts", "compare_trace_content", "compare_trace_formats", "get_trace_statistics"]

_ONE_NAME = {"reg_info": "reg_trace", "mem_access": "mem_trace", "mem_addr_trace": "mem_trace"}
_SETS = {"unique_ctas": "CTA", "unique_warps": "Warp", "unique_sass": "SASS"}


def compare_record_counts(
    text_metadata: Mapping[str, Any], json_metadata: Mapping[str, Any], tolerance: float = 0.0
) -> bool:
    """Whether the two `record_count`s differ by at most `tolerance` of the larger."""
    for name, metadata in ("text_metadata", text_metadata), ("json_metadata", json_metadata):
        if "record_count" not in metadata:
            raise ValueError(f"{name} missing 'record_count' field")
    fewer, more = sorted((text_metadata["record_count"], json_metadata["record_count"]))
    return bool(fewer == more or (fewer and (more - fewer) / more <= tolerance))


def _statistics(records: Iterable[TraceRecord]) -> dict[str, Any]:
    types = Counter[str]()
    ctas, warps, sass = set(), set(), set()
    for record in records:
        kind = str(record.get("type") or record.get("record_type", "unknown"))
        if kind in ("kernel_metadata", "capture_completion"):
            continue
        types[_ONE_NAME.get(kind, kind)] += 1
        ctas.add(tuple(record["cta"]) if "cta" in record else None)
        warps.add(record.get("warp"))
        sass.add(record["sass"].strip() if "sass" in record else None)
    return {"type_counts": dict(types)} | {
        name: seen - {None} for name, seen in zip(_SETS, (ctas, warps, sass), strict=True)
    }


def _whole_records(json_file: StrPath) -> Iterator[TraceRecord]:
    def refuse(damage: str) -> None:
        raise ValueError(damage)

    with open_text(json_file, "strict", refuse) as text:
        yield from read_records(text, json_file, refuse)


def compare_trace_content(text_file: StrPath, json_file: StrPath) -> dict[str, Any]:
    """Compares the counts by type, and the sets of blocks, warps and instructions."""
    existing(text_file)
    existing(json_file)
    try:
        text = _statistics(filter(None, map(parse_header, iter_lines(text_file))))
        json = _statistics(_whole_records(json_file))
    except (OSError, ValueError, TypeError, AttributeError) as error:
        differences = [f"Error during comparison: {error}"]
        return {"consistent": False, "differences": differences, "text_stats": {}, "json_stats": {}}
    differences = [
        f"{title} set mismatch: text_only={text[name] - json[name]}, json_only={json[name] - text[name]}"
        for name, title in _SETS.items()
        if text[name] != json[name]
    ]
    if text["type_counts"] != json["type_counts"]:
        differences.insert(0, f"Type counts mismatch: text={text['type_counts']}, json={json['type_counts']}")
    return {"consistent": not differences, "differences": differences, "text_stats": text, "json_stats": json}
