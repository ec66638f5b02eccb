"""The type that CUTracer's scripts annotate records with."""

from typing import Any

TraceRecord = dict[str, Any]
