"""What a run directory survives, and what it refuses."""

import json
import shutil
import signal
import sys
import time

import pytest

import stx_jax
from stx_jax.cli.main import train
from stx_jax.run.directory import RunDirectory
from stx_jax.run.records import read_records
from stx_jax.training import trainer
from tests.support import ROOT, assert_refused, assert_same_weights, call, contents, tiny_arguments

from kills import Attempt, differing_arrays, train_with_kills


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained("editor"), tmp_path / "run")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("--config.seed=1", "seed is 0, not 1"),
        ("--config.model.width=64", "model.width is 32, not 64"),
        ("--config.optimizer.learning_rate=0.5", "optimizer.learning_rate"),
        (f"--config={ROOT}/configs/yelp_adaptive.py:smoke", "method is editor, not adaptive"),
        ("--config.data.name=bible", "other training text"),
        ("--config.train.stepz=5", "Did you mean 'train.steps'"),
        ("--config.train.steps=many", "a whole number"),
        ("--config.model.heads=5", "multiple of 10"),
        ("--config.recipe=paper", "recipe of editor"),
        ("--config.data.path=no/such/folder", "no/such/folder"),
        ("--config=configs/yelp.py", "no config file"),
        (f"--config={ROOT}/configs/yelp_editor.py:tiny", "full, small, smoke"),
        ("--steps=5", "unrecognized"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_overwritten(run, capsys, change, cause):
    before = contents(run)
    assert_refused(call(train, tiny_arguments("editor", run, change), capsys), cause)
    assert contents(run) == before


def test_a_folder_of_something_else_is_refused(tmp_path, capsys):
    (tmp_path / "model").mkdir()
    assert_refused(call(train, tiny_arguments("editor", tmp_path), capsys), "no stx_jax run")


def test_a_second_trainer_is_refused(run, capsys):
    with RunDirectory(run).locked():
        assert_refused(call(train, tiny_arguments("editor", run), capsys), "Another process")


def test_a_newer_format_is_refused(run, capsys):
    for file in (run / "run.json", run / "model" / "model.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    assert_refused(call(train, tiny_arguments("editor", run), capsys), "format version 99")
    with pytest.raises(stx_jax.UsageError, match="format version 99"):
        stx_jax.load(run)


@pytest.mark.parametrize(
    ("change", "again"),
    [
        ("train.calibration_sentences=2", True),
        ("rewrite.rank=False", True),
        ("train.log_every=20", False),
    ],
)
def test_a_finished_run_is_calibrated_again_only_for_new_settings(run, capsys, change, again):
    ran = call(train, tiny_arguments("editor", run, f"--config.{change}"), capsys)
    assert (ran.status, "Calibrating" in ran.err) == (0, again)


def test_a_damaged_model_says_how_to_rebuild_it_and_that_works(trained, run, capsys):
    (run / "model" / "weights.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(stx_jax.UsageError, match=r"weights.npz is damaged.*move model"):
        stx_jax.load(run)
    shutil.rmtree(run / "model")
    assert call(train, tiny_arguments("editor", run), capsys).status == 0
    assert_same_weights(trained("editor"), run)


def test_a_damaged_checkpoint_falls_back_to_the_one_before(trained, run, capsys):
    for file in contents(run / "checkpoints" / "400"):
        file.write_bytes(b"")
    (run / "model" / "weights.npz").unlink()
    ran = call(train, tiny_arguments("editor", run), capsys)
    assert "Checkpoint 400 is damaged" in ran.err and "Resuming from step 300" in ran.err
    assert_same_weights(trained("editor"), run)
    steps = [record["step"] for record in read_records(run / "logs" / "metrics.jsonl")]
    assert steps == list(range(10, 401, 10))


def test_a_loss_that_is_not_finite_stops_the_run_and_harms_nothing(run, capsys, monkeypatch):
    advance = trainer.Trainer.advance

    def diverge(self, live, step, count):
        if step == 450:
            weights = live.params["editor"]["params"]
            weights["output_bias"] = weights["output_bias"] * float("nan")
        return advance(self, live, step, count)

    monkeypatch.setattr(trainer.Trainer, "advance", diverge)
    before = contents(run / "checkpoints"), (run / "model" / "weights.npz").read_bytes()
    ran = call(train, tiny_arguments("editor", run, "--config.train.steps=600"), capsys)
    assert ran.status == 1 and "not finite at step 451" in ran.err
    assert before == (contents(run / "checkpoints"), (run / "model" / "weights.npz").read_bytes())


@pytest.mark.parametrize("error", [MemoryError(), ValueError("RESOURCE_EXHAUSTED: 8 GiB")])
def test_running_out_of_memory_names_the_batch_size(run, capsys, monkeypatch, error):
    def exhaust(*_):
        raise error

    monkeypatch.setattr(trainer.Trainer, "advance", exhaust)
    ran = call(train, tiny_arguments("editor", run, "--config.train.steps=401"), capsys)
    assert_refused(ran, "config.train.batch_size=32")


def test_signals_are_not_put_off_while_the_first_step_compiles(run, capsys, monkeypatch):
    def compile_slowly(*_):
        signal.raise_signal(signal.SIGTERM)
        raise AssertionError("the signal was put off")

    monkeypatch.setattr(trainer.Trainer, "advance", compile_slowly)
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        ran = call(train, tiny_arguments("editor", run, "--config.train.steps=401"), capsys)
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert ran.status == 143 and "Compiling" in ran.err


@pytest.mark.slow
def test_ctrl_c_and_random_kills_end_in_the_same_weights(trained, tmp_path):
    finished, run = trained("editor"), tmp_path / "run"
    arguments = tiny_arguments("editor", run)
    assert Attempt(arguments, run).kill_during("preparing", 0.05)

    attempt = Attempt(arguments, run)
    while not (run / "checkpoints" / "100").exists():
        assert attempt.process.poll() is None
        time.sleep(0.01)
    attempt.process.send_signal(signal.SIGINT)
    assert attempt.finish(130) == 130
    assert max(int(path.name) for path in (run / "checkpoints").iterdir()) >= 100

    assert len(train_with_kills(arguments, run, ["saving", "calibrating"], seed=0)) == 2
    assert differing_arrays(finished, run) == []
    assert not list(run.rglob("*.partial"))
