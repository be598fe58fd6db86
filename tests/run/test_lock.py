import errno
import fcntl
import os
import socket

import pytest

from stx_jax import lock
from stx_jax.errors import UsageError
from stx_jax.run.directory import RunDirectory


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP])
def no_locks(monkeypatch, request):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.4)


def test_a_second_trainer_is_told_of_the_lock_file(tmp_path):
    with RunDirectory(tmp_path).locked():  # noqa: SIM117
        with pytest.raises(UsageError, match=r"\.lock"), RunDirectory(tmp_path).locked():
            pass


def test_with_no_locks_a_live_trainer_still_keeps_others_out(tmp_path, no_locks, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 3)
    test_a_second_trainer_is_told_of_the_lock_file(tmp_path)


def test_with_no_locks_that_of_a_dead_host_is_taken_over(tmp_path, no_locks):
    with RunDirectory(tmp_path).locked():
        left = (tmp_path / ".lock.lease").read_text()
    left = left.replace(f"host={socket.gethostname()}", "host=gone")
    for name in (".lock", ".lock.lease"):
        (tmp_path / name).write_text(left)
    with RunDirectory(tmp_path).locked():
        assert "host=gone" not in (tmp_path / ".lock.lease").read_text()
