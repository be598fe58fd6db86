"""Runs the model on one thread, for all the requests that are waiting with the same options."""

import collections
import dataclasses
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from stx_jax.rewriting.stopping import stopping_when

Answer = Callable[[list[Any]], Sequence[Any]]  # one answer for each item

_QUIET_SECONDS = 0.003  # requests this close together have arrived together
_LONGEST_WAIT = 0.04


class QueueFull(Exception):
    pass


@dataclasses.dataclass(eq=False)
class _Work:
    options: Hashable
    answer: Answer
    items: Sequence[Any]
    answers: list[Any] = dataclasses.field(default_factory=list)
    future: Future[list[Any]] = dataclasses.field(default_factory=Future)


class Batcher:
    """Requests take turns, so a long one is answered in slices with others between them."""

    def __init__(self, capacity: int, batch_size: int, observe: Callable[[int], None]) -> None:
        self._capacity, self._batch_size, self._observe = capacity, batch_size, observe
        self._waiting: collections.deque[_Work] = collections.deque()
        self._running: set[_Work] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def held(self) -> int:
        """Items waiting or being worked on, even if their client has left."""
        with self._changed:
            return sum(len(work.items) for work in (*self._waiting, *self._running))

    def submit(self, options: Hashable, answer: Answer, items: Sequence[Any]) -> Future[list[Any]]:
        """Equal `options` promise the same `answer`. Cancelling the future drops what is left."""
        work = _Work(options, answer, items)
        with self._changed:
            if self.held + len(items) > self._capacity:
                raise QueueFull
            self._waiting.append(work)
            self._changed.notify()
        work.future.add_done_callback(lambda _: self._drop(work))
        return work.future

    def close(self, seconds: float) -> bool:
        """Whether the thread has ended within that time."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def _drop(self, work: _Work) -> None:
        with self._changed, suppress(ValueError):
            self._waiting.remove(work)

    def _serve(self) -> None:
        while (batch := self._next_batch()) is not None:
            self._observe(sum(len(items) for _, items in batch))
            self._run(batch)

    def _next_batch(self) -> list[tuple[_Work, Sequence[Any]]] | None:
        with self._changed:
            while not self._closed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                deadline = time.monotonic() + _LONGEST_WAIT
                while time.monotonic() < deadline and self._changed.wait(_QUIET_SECONDS):
                    pass
                if self._waiting:
                    return self._take(self._waiting[0].options)
        return None

    def _take(self, options: Hashable) -> list[tuple[_Work, Sequence[Any]]]:
        batch, room = [], self._batch_size
        for work in [work for work in self._waiting if work.options == options]:
            if not room:
                break
            items = work.items[len(work.answers) :][:room]
            self._waiting.remove(work)
            self._running.add(work)
            batch.append((work, items))
            room -= len(items)
        return batch

    def _run(self, batch: list[tuple[_Work, Sequence[Any]]]) -> None:
        try:
            with stopping_when(lambda: all(work.future.cancelled() for work, _ in batch)):
                answers = iter(batch[0][0].answer([item for _, items in batch for item in items]))
        except Exception as error:
            if len(batch) == 1:
                with self._changed, suppress(InvalidStateError):  # its client has left
                    self._running.remove(batch[0][0])
                    batch[0][0].future.set_exception(error)
            else:  # only the request that is at fault fails
                for alone in batch:
                    self._run([alone])
            return
        for work, items in batch:
            work.answers += [next(answers) for _ in items]
            with self._changed, suppress(InvalidStateError):
                self._running.remove(work)
                if len(work.answers) == len(work.items):
                    work.future.set_result(work.answers)
                elif not work.future.done():
                    self._waiting.append(work)
