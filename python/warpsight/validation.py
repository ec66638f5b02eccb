"""The chief functions of `cutracer.validation`, with the same arguments and results.

`warpsight.cutracer.validation` has the rest.
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Literal, TypedDict, cast

from . import _native
from ._options import StrPath

__all__ = ["compare_trace_formats", "get_trace_statistics", "validate_json_trace", "validate_text_trace"]


class JsonValidation(TypedDict):
    valid: bool
    record_count: int
    file_size: int
    compression: str
    message_type: str | None
    errors: list[str]


class TextValidation(TypedDict):
    valid: bool
    record_count: int
    file_size: int
    errors: list[str]


class Comparison(TypedDict):
    consistent: bool
    record_count_match: bool
    content_match: bool
    text_records: int
    json_records: int
    unique_ctas_count: int
    unique_warps_count: int
    unique_sass_count: int
    differences: list[str]


class Statistics(TypedDict):
    format: Literal["json", "text"]
    compression: str
    record_count: int
    file_size: int
    message_types: dict[str, int]
    unique_ctxs: int
    unique_warps: int


def validate_json_trace(filepath: StrPath) -> JsonValidation:
    """Checks an NDJSON trace's syntax, and each record against its schema."""
    return cast(JsonValidation, json.loads(_native.cutracer_validate(os.fsencode(filepath), False)))


def validate_text_trace(filepath: StrPath) -> TextValidation:
    """Checks each line of a text trace."""
    return cast(TextValidation, json.loads(_native.cutracer_validate(os.fsencode(filepath), True)))


def compare_trace_formats(text_file: StrPath, json_file: StrPath, tolerance: float = 0.0) -> Comparison:
    """Checks that both hold the same records. Their counts may differ by `tolerance` of the larger."""
    return cast(
        Comparison, json.loads(_native.cutracer_compare(os.fsencode(text_file), os.fsencode(json_file), tolerance))
    )


def get_trace_statistics(filepath: StrPath) -> Statistics:
    """Counts the records of a file named *.ndjson or *.log, either of which may be compressed."""
    path = Path(filepath)
    path.stat()
    is_text = ".ndjson" not in "".join(path.suffixes).lower()
    if is_text and not path.name.endswith((".log", ".log.zst", ".log.gz")):
        raise ValueError(f"Unknown file format: {path.suffix}")
    return cast(Statistics, json.loads(_native.cutracer_statistics(os.fsencode(path), is_text)))
