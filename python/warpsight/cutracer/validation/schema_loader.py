"""The JSON Schemas that the validator follows."""

import json
from typing import Any

from ... import _native


def _schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(_native.cutracer_schema(name))
    return schema


REG_INFO_SCHEMA = _schema("reg_trace")
MEM_ACCESS_SCHEMA = _schema("mem_trace")
MEM_VALUE_TRACE_SCHEMA = _schema("mem_value_trace")
MEM_ADDR_TRACE_SCHEMA = _schema("mem_addr_trace")
TMA_TRACE_SCHEMA = _schema("tma_trace")
OPCODE_ONLY_SCHEMA = _schema("opcode_only")
KERNEL_METADATA_SCHEMA = _schema("kernel_metadata")
DEBUGGER_OPCODE_ONLY_SCHEMA = _schema("cuda_gdb_opcode_only")
DELAY_CONFIG_SCHEMA = _schema("delay_config")

_LATER_TYPES = (
    "sync_trace kernel_launch callstack_def capture_completion plan_applied plan_observation plan_capture_completion"
)
SCHEMAS_BY_TYPE: dict[str, dict[str, Any]] = {
    schema["title"]: schema
    for schema in (
        REG_INFO_SCHEMA,
        MEM_ACCESS_SCHEMA,
        MEM_VALUE_TRACE_SCHEMA,
        MEM_ADDR_TRACE_SCHEMA,
        TMA_TRACE_SCHEMA,
        OPCODE_ONLY_SCHEMA,
        KERNEL_METADATA_SCHEMA,
        *map(_schema, _LATER_TYPES.split()),
    )
}
