"""Recording part of a program."""

from __future__ import annotations

import errno
import importlib.util
import itertools
import os
import sys
from typing import Any

from . import _native
from ._options import StrPath, absolute
from ._result import Result, announce

_FOLDER = "libexec/warpsight/record_python"
_MODULES = {"_warpsight_recorder": "_warpsight_recorder.abi3.so", "warpsight_recorder": "warpsight_recorder.py"}


def _installed_folder() -> str:
    # The prefix is three folders above site-packages, or is the target of `pip install --target` itself.
    packages = os.path.dirname(os.path.dirname(__file__))
    for prefix in packages, os.path.join(packages, "../../.."), sys.prefix:
        if os.path.isdir(os.path.join(prefix, _FOLDER)):
            return os.path.normpath(os.path.join(prefix, _FOLDER))
    raise RuntimeError(f"this installation of warpsight cannot record: it has no {_FOLDER}")


def _recorder() -> Any:
    """The folder is kept off `sys.path`, since it also holds a sitecustomize."""
    for name, file in _MODULES.items():
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, os.path.join(_installed_folder(), file))
            assert spec is not None
            assert spec.loader is not None
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            sys.modules[name] = module
    return sys.modules["warpsight_recorder"]


class Recording:
    """Made by `warpsight.record`. After the block, `result` has the table "sources" and any warnings."""

    def __init__(self, path: StrPath, options: dict[str, int]) -> None:
        self.path = os.fsdecode(absolute(path))
        self.result: Result | None = None
        self._options = options

    def __enter__(self) -> Recording:
        if os.path.isdir(self.path):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), self.path)
        # What a killed run has left is not ours to remove.
        names = (f"{self.path}.spool" + (f".{number}" if number > 1 else "") for number in itertools.count(1))
        folder = next(name for name in names if not os.path.lexists(name))
        recorder = _recorder()
        recorder.start(folder, **self._options)
        self._folder, self._stop, self._owner = folder, recorder.stop, os.getpid()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()
        # A fork that leaves the block does not end its parent's recording.
        if os.getpid() == self._owner:
            self.result = Result(_native.recording_save(os.fsencode(self._folder), os.fsencode(self.path)))
            announce(self.result)


def record(
    path: StrPath,
    *,
    python: bool = True,
    torch: bool = False,
    nvtx: bool = True,
    cuda: bool = True,
    min_duration_ns: int = 0,
    shapes: bool = False,
    imports: bool = False,
) -> Recording:
    """Records a `with` block, on all threads, as a Chrome trace. Python calls below `min_duration_ns` are left out.

    Synchronise the GPU before the block ends: work that has not finished counts as dropped.
    """
    options = {"python": python, "torch": torch, "nvtx": nvtx, "cuda": cuda, "min_duration_ns": min_duration_ns}
    return Recording(path, {**options, "shapes": shapes, "imports": imports})
