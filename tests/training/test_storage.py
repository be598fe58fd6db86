"""Run directories on a full disk, in a read-only folder and in a bucket."""

import contextlib
import importlib.util
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import fsspec
import pytest
from etils.epath import backend
from fsspec.implementations.memory import MemoryFileSystem
from tensorboardX import record_writer

import stx_jax
from stx_jax.api import experiment, preparation
from stx_jax.cli.main import train
from stx_jax.errors import first_line
from stx_jax.run.checkpoints import Checkpoints, saved_steps
from stx_jax.run.directory import RunDirectory
from stx_jax.run.records import read_records
from tests.support import assert_refused, call, contents, no_file_past, tiny_arguments

# Validation comes at step 600 and at the end, so the first write of any size is a checkpoint.
LONGER = ("--config.train.steps=420", "--config.train.checkpoint_every=10")
_NOBODY = 65534


@contextlib.contextmanager
def read_only(folder):
    """Root may write anywhere, so it steps down meanwhile."""
    user = os.geteuid()
    folder.chmod(0o555)
    os.seteuid(user or _NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.mark.slow
def test_a_save_that_finds_no_room_harms_nothing_and_the_run_goes_on(
    trained, tmp_path, capsys, monkeypatch
):
    run = shutil.copytree(trained("editor"), tmp_path / "run")
    before, save = contents(run / "checkpoints"), Checkpoints.save

    def cramped(*arguments):
        with no_file_past(1000):
            save(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoints, "save", cramped)
        ran = call(train, tiny_arguments("editor", run, *LONGER), capsys)
    assert ran.status == 1 and "Could not save step 410" in ran.err and "too large" in ran.err
    assert before.items() <= contents(run / "checkpoints").items()
    ran = call(train, tiny_arguments("editor", run, *LONGER), capsys)
    assert ran.status == 0 and "Resuming from step 400" in ran.err
    assert sorted(path.name for path in (run / "checkpoints").iterdir()) == ["410", "420"]


def test_a_long_error_of_tensorstore_keeps_its_cause():
    message = f"Error writing {'a/' * 200}: File too large [source locations='{'b.cc:1' * 50}']"
    assert first_line(ValueError(message)).endswith("File too large")


def test_no_room_for_a_file_names_it_and_keeps_the_old_one(trained, tmp_path, capsys):
    run = shutil.copytree(trained("editor"), tmp_path / "run")
    before = contents(run)
    with no_file_past(100):
        ran = call(train, tiny_arguments("editor", run, *LONGER), capsys)
    assert_refused(ran, "too large", "run.json")
    assert contents(run) == before


def test_a_read_only_run_is_refused(trained, capsys, monkeypatch):
    locked = RunDirectory.locked

    @contextlib.contextmanager
    def as_a_stranger(directory):
        with read_only(run), locked(directory):
            yield

    monkeypatch.setattr(RunDirectory, "locked", as_a_stranger)
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        run = shutil.copytree(trained("editor"), Path(name, "run"))
        before = contents(run)
        assert_refused(call(train, tiny_arguments("editor", run), capsys), "Permission", str(run))
        assert contents(run) == before


class Bucket(MemoryFileSystem):
    protocol = "gs"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(os.fspath(path).removeprefix("gs://"))

    def _open(self, path, mode="rb", **options):
        assert "a" not in mode, "an object cannot be appended to"
        return super()._open(path, mode, **options)


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    """In memory. Orbax and tensorboardX have their own clients, so they are turned aside."""
    find_spec, writers = importlib.util.find_spec, record_writer.REGISTERED_FACTORIES
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: n == "gcsfs" or find_spec(n))
    monkeypatch.setattr(fsspec, "filesystem", lambda *_, **__: Bucket())
    monkeypatch.setattr(writers["gs"], "open", lambda _: mock.Mock(["write", "flush", "close"]))
    monkeypatch.setattr(experiment, "Checkpoints", lambda _, owner: Checkpoints(tmp_path, owner))
    monkeypatch.setattr(preparation, "saved_steps", lambda _: saved_steps(tmp_path))
    monkeypatch.chdir(tmp_path)
    yield "gs://bucket/run"
    backend.fsspec_backend._get_filesystem.cache_clear()


def test_a_run_in_a_bucket_prepares_trains_resumes_and_loads(bucket, tmp_path, capsys):
    few = ["--config.train.validation_sentences=2", "--config.train.calibration_sentences=2"]
    for flag in ("--prepare-only", "--config.train.steps=20", "--config.train.steps=30"):
        ran = call(train, tiny_arguments("editor", bucket, flag, *few), capsys)
        assert ran.status == 0, ran.err
        assert ("Preparing" in ran.err) == (flag == "--prepare-only")
    records = read_records(RunDirectory(bucket).logs / "metrics.jsonl")
    assert [record["step"] for record in records] == [10, 20, 30]
    assert stx_jax.load(bucket).styles == ["negative", "positive"]
    assert not (tmp_path / "gs:").exists()


def test_another_kind_of_url_is_refused(capsys):
    assert_refused(call(train, tiny_arguments("editor", "ftp://x/run"), capsys), "gs://")
