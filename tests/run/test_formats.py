"""Every released format must open, whole. Never regenerate a fixture; add one for a new format."""

import json
import shutil

import pytest

import stx_jax
from stx_jax.api.benchmark import train_benchmark
from stx_jax.methods.settings import freeze
from tests.support import METHOD_NAMES, ROOT, weights_of


@pytest.mark.parametrize("version", [1])
@pytest.mark.parametrize("name", METHOD_NAMES)
def test_a_released_run_rewrites_and_its_checkpoint_restores(version, name, tmp_path):
    run = shutil.copytree(
        ROOT / "tests" / "fixtures" / f"format_{version}" / name, tmp_path / "run"
    )
    model = stx_jax.load(run)
    results = model.transfer(["the soup was terrible .", "the waiter was rude ."], to="positive")
    assert (model.method, model.styles) == (name, ["negative", "positive"])
    assert "ok" in {result.status for result in results}

    released = weights_of(run)
    (run / "model" / "weights.npz").unlink()
    train_benchmark(freeze(json.loads((run / "run.json").read_text())["config"]), str(run))
    restored = weights_of(run)
    assert all(
        (restored[key] == released[key]).all() for key in released if key.startswith("params")
    )
