"""Lets a caller, such as the service, give up a long rewrite part of the way."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

_STEP = 64  # items between two looks
_is_unwanted: ContextVar[Callable[[], bool] | None] = ContextVar("is_unwanted", default=None)
Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Stopped(Exception):
    pass


@contextlib.contextmanager
def stopping_when(is_unwanted: Callable[[], bool]) -> Iterator[None]:
    """Within it, this thread's `in_steps` raises `Stopped` once the work is unwanted."""
    token = _is_unwanted.set(is_unwanted)
    try:
        yield
    finally:
        _is_unwanted.reset(token)


def in_steps(work: Callable[[Sequence[Item]], list[Answer]], items: Sequence[Item]) -> list[Answer]:
    """`work(items)`, where each item's answer does not depend on the others."""
    if (is_unwanted := _is_unwanted.get()) is None:
        return work(items)
    answers = []
    for start in range(0, len(items) or 1, _STEP):
        if is_unwanted():
            raise Stopped
        answers += work(items[start : start + _STEP])
    return answers
