"""Makes Ctrl-C work while compiled code holds the main thread, where Python cannot answer it."""

import contextlib
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator

_PATIENCE = 1.0  # seconds; a launcher may also pass one Ctrl-C on twice within them


@contextlib.contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Every file is written so that the process may end at any moment."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    answered = threading.Event()

    def answer(*_: object) -> None:
        answered.set()
        raise KeyboardInterrupt

    def watch() -> None:
        first = None
        with receiver:
            while number := receiver.recv(1):
                if number[0] != signal.SIGINT:
                    continue
                if signal.getsignal(signal.SIGINT) is answer:
                    if not answered.wait(_PATIENCE):
                        os._exit(130)
                    answered.clear()
                elif first is None:  # the command has its own way to wind down
                    first = time.monotonic()
                    os.write(2, b"\nStopping. Another Ctrl-C quits at once.\n")
                elif time.monotonic() - first > _PATIENCE:
                    os._exit(130)

    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    previous = signal.set_wakeup_fd(sender.fileno())
    signal.signal(signal.SIGINT, answer)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        answered.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.set_wakeup_fd(previous)
        sender.close()
