"""Indexing a timeline."""

from __future__ import annotations

from . import _native
from ._options import StrPath, absolute, positive
from ._result import Result, announce


def index(
    path: StrPath, output: StrPath | None = None, *, threads: int | None = None, companion: StrPath | None = None
) -> Result:
    """Writes PATH.wsi, from which `open(path)` then answers without reading the trace. It can be opened itself too."""
    return announce(
        Result(
            _native.trace_index(
                absolute(path), absolute(output or ""), positive("threads", threads), absolute(companion or "")
            )
        )
    )
