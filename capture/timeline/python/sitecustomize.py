"""Every Python that `warpsight record` starts imports this. It must do no harm in any of them, however old."""

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))


def _report(reason):  # type: (str) -> None
    try:
        import ctypes

        library = ctypes.CDLL(os.path.join(_FOLDER, "..", "libwarpsight_record.so"))
        for source in (0, 1):  # Python and PyTorch
            library.warpsight_recorder_status(source, reason.encode("utf-8", "replace"))
    except Exception:
        pass


def _load_recorder():  # type: () -> object
    oldest = (3, 10)
    if sys.version_info < oldest or sys.implementation.name != "cpython" or "t" in sys.abiflags:
        _report("it needs CPython 3.10 or later, with the GIL, and the program ran " + sys.version.split()[0])
        return None
    try:
        import warpsight_recorder
    except Exception as error:
        _report(str(error))
        return None
    return warpsight_recorder.join


def _import_the_hidden_one():  # type: () -> None
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _FOLDER]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)
        # Python 2 empties a module that nothing holds.
        sys.modules["_warpsight_sitecustomize"] = ours


_join = _load_recorder()
try:
    _import_the_hidden_one()
finally:
    if callable(_join):
        _join()
