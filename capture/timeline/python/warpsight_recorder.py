"""Records this Python process into a spool folder, which every warpsight command reads."""

from __future__ import annotations

import atexit
import os
import sys

import _warpsight_recorder as _native

_PYTHON, _TORCH, _NVTX, _CUDA = 1, 2, 4, 8
_SHAPES, _IMPORTS = 1, 2


class _TorchWatcher:
    """An import finder that finds nothing. It attaches as soon as importing PyTorch has loaded its library."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.startswith("torch.") and _native.attach_torch():
            _stop_watching_torch()


def _stop_watching_torch() -> None:
    # A new list, since an import may be walking the old one.
    sys.meta_path = [finder for finder in sys.meta_path if not isinstance(finder, _TorchWatcher)]


def _watch_torch() -> None:
    if not _native.attach_torch():
        sys.meta_path.insert(0, _TorchWatcher())


def join() -> None:
    """Joins the recording that `warpsight record` has named in the environment."""
    sources = _native.joined_sources()
    if sources & _TORCH:
        _watch_torch()
    if sources & _PYTHON:
        atexit.register(_native.end)
        os.register_at_fork(after_in_child=_native.follow)
        _native.follow()
        _native.hook()


def start(
    folder: str | os.PathLike[str],
    *,
    python: bool = True,
    torch: bool = False,
    nvtx: bool = True,
    cuda: bool = True,
    min_duration_ns: int = 0,
    shapes: bool = False,
    imports: bool = False,
) -> None:
    """Starts recording into `folder`, which must not exist. Raises RuntimeError if a recording is going on."""
    if min_duration_ns < 0:
        raise ValueError("min_duration_ns must not be negative")
    torch = torch or shapes
    sources = sum(bit for bit, wanted in ((_PYTHON, python), (_TORCH, torch), (_NVTX, nvtx), (_CUDA, cuda)) if wanted)
    _native.start(os.fsencode(os.path.abspath(folder)), sources, min_duration_ns, _SHAPES * shapes + _IMPORTS * imports)
    atexit.register(_native.stop)
    if torch:
        _watch_torch()
    if python:
        _native.hook()


def stop() -> None:
    """Ends the recording that `start` began. Synchronise the GPU first: unfinished work counts as dropped."""
    _native.stop()
    atexit.unregister(_native.stop)
    _stop_watching_torch()
