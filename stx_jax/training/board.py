"""TensorBoard's event file, written with no thread: one that met a full disk would hang the run."""

import time
from collections.abc import Mapping

from etils import epath
from tensorboardX import summary
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog

from stx_jax import storage


class Board:
    def __init__(self, folder: epath.Path, step: int) -> None:
        """Hides what an earlier process logged after `step`."""
        if storage.is_local(folder):
            folder.mkdir(parents=True, exist_ok=True)
        self._writer = EventsWriter(str(folder / "events"))
        self._write(step + 1, session_log=SessionLog(status=SessionLog.START))

    def add(self, section: str, step: int, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self._write(step, summary=summary.scalar(f"{section}/{name}", value))

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _write(self, step: int, **content: object) -> None:
        self._writer.write_event(Event(wall_time=time.time(), step=step, **content))
