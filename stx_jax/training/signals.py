"""Turns SIGTERM and Ctrl-C into a request to save and stop."""

import contextlib
import signal
import threading
from typing import Any

from stx_jax import mesh


class StopRequest(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._received, self._is_listening = 0, False
        self._asked: Any = 0

    def listen(self) -> None:
        """Until this is called there is nothing to save, and a signal ends the process."""
        if not self._is_listening and threading.current_thread() is threading.main_thread():
            self._is_listening = True
            for number in (signal.SIGINT, signal.SIGTERM):
                previous = signal.signal(number, self._receive)
                self.callback(signal.signal, number, previous)

    def _receive(self, number: int, _: object) -> None:
        self._received = number

    def agreed(self, late: bool = False) -> int:
        """The signal that any host has received, or 0. Every host must ask at the same step.

        `late` takes the answer to the question before, so that the devices are never left idle.
        """
        before, self._asked = self._asked, mesh.start_largest_on_any_host(self._received)
        return int(before if late else self._asked)
