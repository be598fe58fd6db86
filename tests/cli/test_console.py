"""How any command ends."""

import signal
import subprocess
import sys
import time

import pytest

from stx_jax.cli.console import command
from tests.support import ROOT, call


def ended_by(error, capsys):
    def fail(_):
        with command():
            raise error

    return call(fail, [], capsys)


@pytest.mark.parametrize(("code", "status"), [(401, 2), (429, 1), (503, 1)])
def test_a_buckets_error_is_one_line(code, status, capsys):
    retry = pytest.importorskip("gcsfs.retry")
    ran = ended_by(retry.HttpError({"code": code, "message": "No luck"}), capsys)
    assert (ran.status, ran.err.count("\n")) == (status, 1)
    assert f"The bucket failed: No luck, {code}" in ran.err


@pytest.mark.parametrize("error", [MemoryError(), ValueError("RESOURCE_EXHAUSTED: 8 GiB")])
def test_running_out_of_memory_is_one_line(error, capsys):
    ran = ended_by(error, capsys)
    assert ran.status == 2 and ran.err.startswith("error: Out of memory")


def test_a_bug_keeps_its_traceback(capsys):
    with pytest.raises(ValueError, match="a bug"):
        ended_by(ValueError("a bug"), capsys)


# Like a compiler, this call lets other threads run and never looks for a signal.
_STUCK = """
import hashlib, signal, sys
from stx_jax.cli.console import command
signal.signal(signal.SIGINT, signal.default_int_handler)
with command():
    if sys.argv[1:]:
        signal.signal(signal.SIGINT, lambda *_: None)
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
"""


@pytest.mark.slow
@pytest.mark.parametrize("winds_down", [False, True])
def test_ctrl_c_ends_a_command_that_is_stuck_in_compiled_code(winds_down):
    arguments = [sys.executable, "-c", _STUCK, *["own handler"] * winds_down]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=ROOT, **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            if winds_down:
                assert b"Another Ctrl-C" in process.stderr.readline() + process.stderr.readline()
                time.sleep(1.2)
                assert process.poll() is None
                process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
