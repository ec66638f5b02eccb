"""The HTML page."""

from __future__ import annotations

import os
from collections.abc import Iterable

from . import _native
from ._arrow import refuse_to_overwrite, replacing
from ._options import Steps, StrPath, absolute, part, patterns, positive
from ._result import Result, announce


def report(
    paths: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    diff: bool = False,
    title: str | None = None,
    threads: int | None = None,
    communication: str | Iterable[str] = (),
    cubin: StrPath | None = None,
    step: Steps = None,
    device: int | None = None,
    start_ns: int = 0,
    end_ns: int | None = None,
) -> Result:
    """Writes the page of `warpsight report` for these files. The result has its findings and warnings."""
    files = tuple(map(absolute, [paths] if isinstance(paths, str | os.PathLike) else paths))
    refuse_to_overwrite(output, map(os.fsdecode, files))
    page, notices = _native.report(
        files,
        positive("threads", threads),
        patterns(communication),
        absolute(cubin or ""),
        title,
        diff,
        part(step, device, start_ns, end_ns),
    )
    result = announce(Result(notices))
    with replacing(output) as file:
        file.write(page.encode())
    return result
