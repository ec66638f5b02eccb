"""The stages of checking an NDJSON trace, each on its own."""

import json
from collections.abc import Iterator

from ... import _native
from ..._errors import TraceError
from ..._options import StrPath
from ...validation import validate_json_trace
from .._json import loads
from .compression import existing, open_text
from .schema_loader import SCHEMAS_BY_TYPE

__all__ = ["JsonValidationError", "validate_json_schema", "validate_json_syntax", "validate_json_trace"]

_FAULTS_PER_RECORD = 3


class JsonValidationError(Exception):
    """Records break their schema."""


def _numbered_lines(filepath: StrPath, errors: list[str]) -> Iterator[tuple[int, str]]:
    """Those that are not blank. What stops the reading is added to `errors`."""
    path, failures = existing(filepath), list[str]()
    try:
        with open_text(path, "replace", failures.append) as text:
            yield from ((number, line) for number, line in enumerate(map(str.strip, text), 1) if line)
    except (OSError, TraceError) as error:
        failures.append(str(error))
    errors.extend(f"File reading error: {failure}" for failure in failures)


def validate_json_syntax(filepath: StrPath) -> tuple[int, list[str]]:
    """The number of lines that are JSON, and a message for each that is not."""
    count, errors = 0, list[str]()
    for number, line in _numbered_lines(filepath, errors):
        try:
            loads(line)
            count += 1
        except json.JSONDecodeError as error:
            errors.append(f"Line {number}: JSON decode error - {error.msg}")
    return count, errors


def _schema_name(record: dict[str, object], kind: str) -> str:
    """Samples of cuda-gdb, and converted text, share their type with records that have more fields."""
    if "opcode_id" not in record and record.get("source_type") == "text":
        return "converted_text"
    is_sample = "warp" in record and not {"opcode_id", "ctx", "grid_launch_id", "timestamp"} & record.keys()
    return "cuda_gdb_opcode_only" if kind == "opcode_only" and is_sample else kind


def _faults(line: str, only_type: str | None) -> list[str]:
    try:
        record = loads(line)
    except json.JSONDecodeError as error:
        return [f"JSON syntax error - {error.msg}"]
    if not isinstance(record, dict):
        return ["JSON syntax error - not an object"]
    kind = str(record.get("type", ""))
    if only_type and kind != only_type:
        return [f"Expected type '{only_type}', got '{kind}'"]
    if kind not in SCHEMAS_BY_TYPE:
        return [f"Unknown message type '{kind}'"]
    try:
        faults = json.loads(_native.cutracer_check_record(_schema_name(record, kind), line))
    except TraceError as error:
        return [f"JSON syntax error - {error}"]
    return [f"Schema error at '{path}': {message}" for path, message in faults[:_FAULTS_PER_RECORD]]


def validate_json_schema(
    filepath: StrPath, message_type: str = "reg_trace", max_errors: int = 10, allow_mixed_types: bool = False
) -> bool:
    """True, or a `JsonValidationError`. Without `allow_mixed_types`, each record must be of `message_type`."""
    existing(filepath)
    if message_type not in SCHEMAS_BY_TYPE:
        raise ValueError(f"Unknown message type: {message_type}. Valid types: {', '.join(SCHEMAS_BY_TYPE)}")
    errors: list[str] = []
    for number, line in _numbered_lines(filepath, errors):
        errors += [f"Line {number}: {fault}" for fault in _faults(line, None if allow_mixed_types else message_type)]
        if errors and len(errors) >= max_errors:
            errors.append(f"... (showing first {max_errors} errors)")
            break
    if errors:
        raise JsonValidationError("\n".join(["Schema validation failed:", *errors]))
    return True
