"""Two real processes on loopback, and how a process finds its job."""

import signal
import socket
import subprocess
import sys
import time

import jax
import pytest

from stx_jax.cli.main import evaluate, main, train
from stx_jax.cluster import connection
from stx_jax.run.records import read_records
from tests.support import (
    ROOT,
    assert_refused,
    assert_same_weights,
    call,
    quick_environment,
    tiny_arguments,
)

# SGD, since Adam would magnify rounding in gradients that are nearly zero.
BRIEF = [
    f"--config.{field}"
    for field in (
        "optimizer.name=sgd",
        "optimizer.learning_rate=0.1",
        "train.steps=60",
        "train.shard_parameters=true",
        "train.checkpoint_every=10",
        "train.validation_sentences=2",
        "train.calibration_sentences=2",
        "decode.search=greedy",
    )
]


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=quick_environment() | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def start_two(workdir, *second_only):
    command = ["train.py", *tiny_arguments("adaptive", workdir, *BRIEF)]
    command += [f"--coordinator={free_address()}", "--processes=2"]
    cache = {"JAX_COMPILATION_CACHE_DIR": f"{workdir}-compiled"}  # CPUs tune nothing together
    return [
        start(*command, f"--process-id={index}", *more, **cache)
        for index, more in enumerate([(), second_only])
    ]


def ends_of(processes):
    try:
        return [(*process.communicate(timeout=300), process.returncode) for process in processes]
    finally:
        for process in processes:
            process.kill()


@pytest.mark.slow
def test_two_processes_stop_together_resume_and_agree_with_one(tmp_path, capsys):
    two = tmp_path / "two"
    processes = start_two(two, "--config.data.path=only/the/lead/reads/the/corpus")
    while not (two / "checkpoints" / "10").exists():
        assert all(process.poll() is None for process in processes), ends_of(processes)
        time.sleep(0.005)
    processes[1].send_signal(signal.SIGTERM)
    for _, messages, status in ends_of(processes):
        assert status == 143 and "Stopped and saved" in messages, messages

    lead, other = ends_of(start_two(two))
    assert (lead[2], other[2]) == (0, 0), lead[1] + other[1]
    assert "Resuming" in lead[1] and "Calibrating" in lead[1] and "Calibrating" not in other[1]
    assert "on 2 CPU devices in 2 processes" in lead[1]

    assert call(train, tiny_arguments("adaptive", tmp_path / "one", *BRIEF), capsys).status == 0
    assert_same_weights(tmp_path / "one", two, tolerance=1e-4)
    logs = [read_records(tmp_path / run / "logs" / "metrics.jsonl") for run in ("one", "two")]
    assert [[record["step"] for record in log] for log in logs] == [list(range(10, 61, 10))] * 2
    assert logs[0][-1]["autoencoder_loss"] < logs[0][0]["autoencoder_loss"] - 0.5


@pytest.mark.slow
def test_hosts_wait_for_a_slow_lead_and_keep_no_compiled_code():
    address = free_address()
    hosts = [start("-m", "tests.training.late_lead", address, index) for index in "01"]
    for printed, messages, status in ends_of(hosts):
        assert (status, printed.split()[-2:]) == (0, ["7", "None"]), messages


@pytest.fixture
def platforms(monkeypatch):
    """Those that JAX is told to start. No chip is looked for."""
    chosen, update = [], jax.config.update

    def record(name, value):
        chosen.append(value) if name == "jax_platforms" else update(name, value)

    jax.devices()
    monkeypatch.setattr(jax.config, "update", record)
    monkeypatch.delenv("JAX_PLATFORMS", raising=False)
    return chosen


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, []),
        ({"TPU_ML_PLATFORM": "JAX"}, ["cpu"]),
        ({"TPU_WORKER_HOSTNAMES": "a,b"}, ["cpu"]),
        ({"TPU_ML_PLATFORM": "JAX", "TPU_WORKER_HOSTNAMES": "localhost"}, []),
        ({"TPU_ML_PLATFORM": "JAX", "JAX_PLATFORMS": "tpu,cpu"}, []),
    ],
)
def test_one_worker_of_a_pod_leaves_its_chips_alone(
    environment, expected, platforms, monkeypatch, tmp_path, capsys
):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    call(main, ["transfer", tmp_path, "--to=positive"], capsys)
    call(evaluate, [f"--workdir={tmp_path}"], capsys)
    assert platforms == expected * 2


def test_preparing_starts_no_accelerator(platforms, tmp_path, capsys):
    assert call(train, tiny_arguments("adaptive", tmp_path, "--prepare-only"), capsys).status == 0
    assert platforms == ["cpu"]


@pytest.mark.slow
def test_one_hosts_mistake_stops_both(tmp_path):
    lead, other = ends_of(start_two(tmp_path, "--config.train.steps=61"))
    assert other[2] == 2 and "config.train.steps is 61 here and 60 in process 0" in other[1]
    assert lead[2] == 1 and "process 1" in lead[1] and "Traceback" not in lead[1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--processes=2", "together"),
        ("--coordinator=localhost --processes=2 --process-id=0", "HOST:PORT"),
        ("--coordinator=localhost:99999 --processes=2 --process-id=0", "HOST:PORT"),
        ("--coordinator=localhost:1234 --processes=2 --process-id=2", "from 0 to 1"),
    ],
)
def test_bad_flags_are_refused(tmp_path, capsys, flags, cause):
    assert_refused(call(train, tiny_arguments("editor", tmp_path, *flags.split()), capsys), cause)


@pytest.mark.parametrize(
    ("environment", "joins"),
    [
        ({}, False),
        ({"SLURM_NTASKS": "4"}, False),
        ({"SLURM_STEP_NUM_TASKS": "1", "CUDA_VISIBLE_DEVICES": "0,1"}, False),
        ({"SLURM_STEP_NUM_TASKS": "2"}, True),
        ({"TPU_ML_PLATFORM": "JAX"}, True),
        ({"TPU_ML_PLATFORM": "JAX", "TPU_WORKER_HOSTNAMES": "a,b"}, True),
        ({"TPU_ML_PLATFORM": "JAX", "TPU_WORKER_HOSTNAMES": "localhost"}, False),
    ],
)
def test_only_a_job_of_several_processes_is_joined(environment, joins):
    assert (connection(None, None, None, environment) is not None) == joins


@pytest.mark.parametrize(
    ("tasks", "local", "visible", "more", "gpus"),
    [
        (2, 0, "0,1,2,3", {}, [0, 1, 2, 3]),
        (4, 1, "0,1,2,3", {}, [2, 3]),
        (8, 3, "4,5,6,7", {}, [3]),
        (8, 3, "0", {}, [0]),
        (4, 1, "0,1", {"SLURM_GPUS_PER_TASK": "2"}, [0, 1]),
        (2, 0, "0,1", {"JAX_LOCAL_DEVICE_IDS": "1"}, None),
    ],
)
def test_a_slurm_task_takes_its_share_of_a_nodes_gpus(tasks, local, visible, more, gpus):
    environment = {
        "SLURM_STEP_NUM_TASKS": str(tasks),
        "SLURM_STEP_NUM_NODES": "2",
        "SLURM_LOCALID": str(local),
        "CUDA_VISIBLE_DEVICES": visible,
    }
    assert connection(None, None, None, environment | more)["local_device_ids"] == gpus
