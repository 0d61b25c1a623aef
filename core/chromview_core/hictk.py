"""hictkpy, without its logger.

Importing hictkpy 1.4 starts a logging thread that keeps one core busy for as long as the process
lives. Only the handler that it registers for exit stops that thread, so the handler is run at once.
"""

import atexit
from unittest.mock import patch

with patch("atexit.register", wraps=atexit.register) as _register:
    import hictkpy

for (_handler, *_), _ in _register.call_args_list:
    if type(_handler).__module__ == "nanobind":
        _handler()

__all__ = ["hictkpy"]
