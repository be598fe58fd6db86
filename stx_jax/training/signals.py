"""Turns SIGTERM and Ctrl-C into a request to save and stop."""

import signal
import threading
from typing import Any

from stx_jax import mesh

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class StopRequest:
    def __init__(self) -> None:
        self._received = 0
        self._asked: Any = 0
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> "StopRequest":
        return self

    def listen(self) -> None:
        """Until this is called there is nothing to save, and a signal ends the process."""
        if not self._previous and threading.current_thread() is threading.main_thread():
            self._previous = {number: signal.signal(number, self._receive) for number in _SIGNALS}

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _receive(self, number: int, _: object) -> None:
        self._received = number

    def agreed(self, late: bool = False) -> int:
        """The signal that any host has received, or 0. Every host must ask at the same step.

        `late` takes the answer to the question before, so that the devices are never left idle.
        """
        before, self._asked = self._asked, mesh.start_largest_on_any_host(self._received)
        return int(before if late else self._asked)
