import importlib.util
import os
import subprocess
import sys
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import ROOT, quick_environment

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="ray is not installed"),
]
TEXTS = ["The soup was terrible.", None, "The staff was rude.", "Привет"]


def on_loopback_alone(home):
    """Ray asks the clouds' metadata servers where it runs, even with its reports turned off,
    unless a cluster's config says so."""
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return quick_environment() | {
        "HOME": str(home),
        "RAY_ADDRESS": "local",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # binds loopback, on any system
        "RAY_OVERRIDE_RESOURCES": '{"CPU": 2, "GPU": 0, "TPU": 0}',
        "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path]),
    }


def run_example(model, folder, *arguments):
    command = [sys.executable, ROOT / "examples/ray_data.py", model, folder / "in", folder / "out"]
    with tempfile.TemporaryDirectory() as short:  # a socket's path is limited
        # A process that asked JAX for its default device would fail.
        environment = on_loopback_alone(folder) | {"RAY_TMPDIR": short, "JAX_PLATFORMS": "absent"}
        command += ["--to=positive", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("every_cpu", ["--workers=2", "--cpus=2"])
def test_a_folder_of_parquet_files_is_rewritten(trained, model_of, tmp_path, every_cpu):
    (source := tmp_path / "in").mkdir()
    for first in (0, 2):
        rows = {"id": [first, first + 1], "text": TEXTS[first : first + 2], "status": ["a", "b"]}
        pq.write_table(pa.table(rows), source / f"{first}.parquet")
    done = run_example(trained("editor"), tmp_path, every_cpu)
    assert done.returncode == 0, done.stderr
    written = pq.read_table(tmp_path / "out").sort_by("id").to_pydict()
    results = model_of("editor").transfer(TEXTS, "positive")
    assert (written["text"], written["status"]) == (TEXTS, ["a", "b"] * 2)
    assert written["rewrite"] == [result.rewrites[0].text for result in results]
    assert written["status_2"] == ["ok", "empty", "ok", "unchanged"]


def test_workers_that_could_never_start_are_refused(trained, tmp_path):
    done = run_example(trained("editor"), tmp_path, "--gpus=1")
    assert done.returncode == 2 and "ask for 1 GPUs, and Ray has 0" in done.stderr
