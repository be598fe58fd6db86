"""Locks between processes that end with their holder, on any file system."""

import contextlib
import errno
import logging
from collections.abc import Iterator
from pathlib import Path

import filelock

_log = logging.getLogger(__name__)
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP)  # Lustre without flock, NFS, FUSE
LEASE_SECONDS = 30.0


@contextlib.contextmanager
def locked(file: Path, wait: bool = True) -> Iterator[None]:
    """Without `wait`, raises `filelock.Timeout` if a live process holds it."""
    try:
        held = filelock.FileLock(file, fallback_to_soft=False).acquire(blocking=wait)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        held = _lease(file.with_name(f"{file.name}.lease"), wait)
    with held:
        yield


def _lease(file: Path, wait: bool) -> filelock.AcquireReturnProxy:
    """A file that its holder keeps touching. One that has stopped changing is taken over."""

    def touched() -> int | None:
        with contextlib.suppress(FileNotFoundError):
            return file.stat().st_mtime_ns
        return None

    lease = filelock.SoftFileLease(
        file, lease_duration=LEASE_SECONDS, heartbeat_interval=LEASE_SECONDS / 15
    )
    with contextlib.suppress(filelock.Timeout):
        return lease.acquire(timeout=0.2)
    _log.info("Waiting to see whether the process that holds %s is alive", file)
    if wait:
        return lease.acquire()
    first = touched()
    return lease.acquire(2 * LEASE_SECONDS, cancel_check=lambda: touched() not in (first, None))
