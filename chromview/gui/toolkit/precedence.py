"""The window's thread goes first.

Qt calls into Python thousands of times in one paint, and each call would wait for a worker to let
go of the GIL. So the window holds `WINDOW_FIRST` while it is busy, and workers pause meanwhile.
"""

import threading

WINDOW_FIRST = threading.RLock()

_LONGEST_PAUSE_SECONDS = 0.2  # The window may itself be waiting for the worker.


def give_way() -> None:
    """For a worker, between its steps. In the window's thread it does nothing."""
    if WINDOW_FIRST.acquire(timeout=_LONGEST_PAUSE_SECONDS):
        WINDOW_FIRST.release()
