"""Ctrl-C during a long call into the library."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from . import _native

_Value = TypeVar("_Value")
_POLL_SECONDS = 0.05  # a signal that another thread receives does not end a wait
_GRACE_SECONDS = 0.1


def interruptibly(call: Callable[[], _Value]) -> _Value:
    """Only the main thread handles signals, and not while it is in the library. So another thread makes the call.

    After an interrupt, a reading or a statement stops at its next check. An analysis has no checks: it runs to its end
    in the background, and keeps the trace until then.
    """
    if threading.current_thread() is not threading.main_thread():
        return call()
    outcome: Future[_Value] = Future()
    must_stop = bytearray(1)

    def work() -> None:
        _native.stop_when_set(must_stop)
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            _native.stop_when_set(None)

    try:
        try:
            threading.Thread(target=work, name="warpsight", daemon=True).start()
        except RuntimeError:  # the system has no more threads, or Python is ending
            return call()
        while not outcome.done():
            wait([outcome], _POLL_SECONDS)
    except BaseException:
        must_stop[0] = 1
        wait([outcome], _GRACE_SECONDS)
        raise
    return outcome.result()
