"""Caches that do not keep a closed project's results in memory."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])

_KNOWN = WeakKeyDictionary[object, dict[Hashable, tuple[Any, list[Any]]]]()


def remembered(owner: object, key: Hashable, compute: Callable[[], Value]) -> Value:
    """Computed once, whichever threads ask, and kept for as long as `owner` lives.

    No answer may refer to its owner.
    """
    lock, answer = _KNOWN.setdefault(owner, {}).setdefault(key, (threading.RLock(), []))
    with lock:
        if not answer:
            answer.append(compute())
    return cast(Value, answer[0])


def cached_per_owner(function: Function) -> Function:
    """Its answers are `remembered` with its first argument."""

    @wraps(function)
    def cached(owner: Any, *arguments: Any, **named: Any) -> Any:
        key = function, arguments, *named.items()
        return remembered(owner, key, lambda: function(owner, *arguments, **named))

    return cast(Function, cached)
