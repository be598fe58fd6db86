"""Every released format must open, whole. Never regenerate a fixture; add one for a new format."""

import dataclasses
import json
import shutil

import pytest

import stx_jax
from stx_jax.api.preparation import settings_for
from stx_jax.api.training import prepare_benchmark, train_benchmark
from stx_jax.config import FIRST_RECIPE, flatten
from stx_jax.errors import UsageError
from stx_jax.methods import METHODS
from stx_jax.methods.settings import defaults, freeze, resolve
from stx_jax.run.directory import RunDirectory
from tests.support import ROOT, weights_of


@pytest.mark.parametrize("version", [1])
def test_a_released_run_rewrites_and_its_checkpoint_restores(version, method, tmp_path):
    run = shutil.copytree(
        ROOT / "tests" / "fixtures" / f"format_{version}" / method, tmp_path / "run"
    )
    model = stx_jax.load(run)
    results = model.transfer(["the soup was terrible .", "the waiter was rude ."], to="positive")
    assert (model.method, model.styles) == (method, ["negative", "positive"])
    assert "ok" in {result.status for result in results}

    released = weights_of(run)
    (run / "model" / "weights.npz").unlink()
    train_benchmark(freeze(json.loads((run / "run.json").read_text())["config"]), str(run))
    restored = weights_of(run)
    assert all(
        (restored[key] == released[key]).all() for key in released if key.startswith("params")
    )


@pytest.mark.parametrize("name", ["onetomany", "adaptive"])
def test_the_command_that_began_a_released_run_resumes_it(name, tmp_path):
    run = shutil.copytree(ROOT / "tests" / "fixtures" / "format_1" / name, tmp_path / "run")
    held = flatten(json.loads((run / "run.json").read_text())["config"])
    today = defaults(name, held["preset"])
    changed = METHODS[name].recipes[FIRST_RECIPE]
    asked = resolve(today, {field: held[field] for field in held if field not in changed})
    assert asked.recipe == "default" and asked.model != freeze(held).model

    for _ in range(2):  # the first rewrites run.json
        prepare_benchmark(asked, str(run))
        assert settings_for(RunDirectory(run), asked) == freeze(held)
    with pytest.raises(UsageError, match="holds another run"):
        prepare_benchmark(dataclasses.replace(asked, seed=7), str(run))
