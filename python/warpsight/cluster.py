"""Comparing ranks on a Dask cluster: workers read the files, and their small results are merged here.

Each worker needs warpsight, and must see the files under the same paths.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import _native
from ._arrow import optional_module
from ._options import Options, Steps, StrPath, part, patterns
from ._ranks import compare_ranks, rank_files, require_dumps
from ._result import Result

__all__ = ["analyze_hang", "analyze_ranks", "reduce_ranks"]


def _reduce_rank(path: bytes, communication: tuple[bytes, ...], options: Options) -> str:
    # One thread, since Dask has a task running on each core.
    return _native.ranks_reduce((path,), 1, communication, options)


def reduce_ranks(
    paths: StrPath | Iterable[StrPath],
    client: Any = None,
    *,
    communication: str | Iterable[str] = (),
    step: Steps = None,
    device: int | None = None,
    start_ns: int = 0,
    end_ns: int | None = None,
) -> str:
    """As `warpsight.reduce_ranks`, with a task for each file. `client` is by default the current Client."""
    distributed = optional_module("distributed", "cluster")
    client = client or distributed.get_client()
    files = rank_files(paths)
    # Not pure: a file may have changed since an earlier call.
    arguments = {
        "communication": patterns(communication),
        "options": part(step, device, start_ns, end_ns),
        "pure": False,
    }

    # Dask gives up on all the tasks that were on workers as they died, so each gets a chance on its own.
    def read_alone(path: bytes) -> str:
        try:
            return str(client.submit(_reduce_rank, path, **arguments).result())
        except distributed.KilledWorker:
            return _native.ranks_failure(path, "every worker that tried to read it died; it may need more memory")

    futures = client.map(_reduce_rank, files, **arguments)
    try:
        distributed.wait(futures)
        failed = [future for future in futures if future.status == "error"]
        killed = {future for future in failed if isinstance(future.exception(), distributed.KilledWorker)}
        texts = iter(client.gather([future for future in futures if future not in killed]))
    finally:
        for future in futures:
            future.release()
    return "".join(
        read_alone(path) if future in killed else next(texts) for future, path in zip(futures, files, strict=True)
    )


def analyze_ranks(
    paths: StrPath | Iterable[StrPath],
    client: Any = None,
    *,
    communication: str | Iterable[str] = (),
    step: Steps = None,
    device: int | None = None,
    start_ns: int = 0,
    end_ns: int | None = None,
) -> Result:
    """As `warpsight.analyze_ranks`, with the same answer. The files of a worker that dies are read by others."""
    return compare_ranks(
        reduce_ranks(
            paths, client, communication=communication, step=step, device=device, start_ns=start_ns, end_ns=end_ns
        )
    )


def analyze_hang(paths: StrPath | Iterable[StrPath], client: Any = None) -> Result:
    """As `warpsight.analyze_hang`, with the same answer."""
    return require_dumps(analyze_ranks(paths, client))
