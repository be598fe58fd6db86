import contextlib
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from stx_jax.batches.batching import Sampler
from stx_jax.cli.console import keep_compiled_code
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.training.trainer import Trainer
from tests.support import (
    ROOT,
    encoded_toy,
    quick_environment,
    tiny_settings,
    untrained,
    word_method,
)


def few_steps(name, folder):
    """SGD, since Adam would magnify rounding in gradients that are nearly zero."""
    keep_compiled_code()
    fields = {"optimizer__name": "sgd", "optimizer__warmup_steps": 0, "optimizer__average": 0}
    settings = tiny_settings(name, train__shard_parameters=name == "editor", **fields)
    (vocabulary, text), (_, params, _) = encoded_toy(), untrained(name)
    method, params = word_method(name, vocabulary, text, **fields), jax.device_get(params)
    sampler = Sampler(text, method.lengths(text), 16, 0, buckets=1)
    trainer = Trainer(
        settings, lambda _: params, method.updates(), lambda s: method.make_batch(s, text), sampler
    )
    state = trainer.initial_state()
    for step in range(3):
        state = state._replace(live=trainer.advance(state.live, step, 1)[0])
    with contextlib.closing(Checkpoints(Path(folder))) as checkpoints:
        checkpoints.save(3, state)
        return state, checkpoints.restore(trainer.shapes)


@pytest.mark.slow
def test_one_device_agrees_with_four_and_reads_their_checkpoint(method, tmp_path):
    command = [sys.executable, "-m", "tests.training.four_devices", method, tmp_path]
    subprocess.run(command, cwd=ROOT, env=quick_environment(), check=True)
    one, four = few_steps(method, tmp_path)  # step 3 is there already, so it is only read
    pairs = zip(
        *map(jax.tree.leaves, (one.live.params, four.live.params, one.best.params)), strict=True
    )
    moved, apart = np.max([[abs(a - start).max(), abs(a - b).max()] for a, b, start in pairs], 0)
    assert moved > 1e-3
    assert apart < moved / 100
