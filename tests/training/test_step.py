import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stx_jax.config import OptimizerSpec
from stx_jax.contracts import Update, Validation
from stx_jax.training.loop import Loop
from stx_jax.training.optimizers import NOT_COOLING, learning_rate
from stx_jax.training.state import initial_state
from stx_jax.training.step import make_step, several_steps
from tests.support import tiny_settings

SGD = OptimizerSpec("sgd", 0.1, "constant", warmup_steps=0, clip_norm=0)
BATCHES = jnp.asarray(np.random.default_rng(0).normal(size=(3, 2, 8, 16)))


def regression(spec=SGD):
    def loss(params, batch, _):
        return jnp.mean((batch["x"] @ params["linear"]["kernel"] - batch["x"]) ** 2), {}

    updates = [Update("linear", loss, spec)]
    return updates, initial_state(lambda _: {"linear": {"kernel": jnp.zeros((16, 16))}}, updates, 0)


def kernel(live):
    return live.params["linear"]["kernel"]


def test_the_papers_rate_falls_tenfold_each_epoch_once_the_scores_meet():
    spec = tiny_settings("onetomany", recipe="paper").optimizer
    assert learning_rate(spec, 5000, NOT_COOLING, 100) == pytest.approx(0.1)
    rates = [learning_rate(spec, step, 300, 100) for step in (300, 399, 400, 500, 9000)]
    assert rates == pytest.approx([1e-2, 1e-2, 1e-3, 1e-4, 1e-4])


def test_the_default_rate_warms_up_and_decays():
    spec = OptimizerSpec(learning_rate=1.0, warmup_steps=10, decay_steps=100)
    rates = [learning_rate(spec, jnp.int32(step), NOT_COOLING, 1) for step in (0, 300)]
    assert rates == pytest.approx([0.1, 0.5])


def test_accumulating_equals_one_large_batch():
    updates, state = regression()
    whole, parts = (make_step(updates, 1, n)(state.live, {"x": BATCHES[0]}, {})[0] for n in (1, 4))
    assert np.abs(kernel(whole)).max() > 1e-3
    np.testing.assert_allclose(kernel(whole), kernel(parts), atol=1e-7)


@pytest.mark.parametrize("name", ["muon", "adam", "sgd"])
def test_a_dispatch_of_several_steps_equals_single_steps(name):
    updates, state = regression(dataclasses.replace(SGD, name=name))
    step, live = jax.jit(make_step(updates, 1, 1)), state.live
    for batch in BATCHES[:2]:
        live, _ = step(live, {"x": batch}, {})
    together, _ = several_steps(step)(state.live, {"x": BATCHES}, {}, 2)
    assert together.step == 2
    np.testing.assert_allclose(kernel(together), kernel(live), atol=1e-5)


def test_the_loop_keeps_the_latest_weights_near_the_top_score_and_starts_cooling():
    updates, state = regression()
    step, kept, saved = make_step(updates, 1, 1), [], []
    scores = iter([(50, False), (80, False), (79, True), (60, True)])

    class Stub:
        config = dataclasses.replace(
            tiny_settings("editor").train, validate_every=1, checkpoint_every=3
        )
        advance = staticmethod(lambda live, *_: step(live, {"x": BATCHES[0]}, {}))
        place = staticmethod(lambda value, like: jnp.asarray(value, like.dtype))
        save = staticmethod(lambda step, _: saved.append(step))
        trained = validated = staticmethod(lambda *_: None)

    def validate(_):
        score, balanced = next(scores)
        return Validation(score, {}, balanced, "", [])

    state = Loop(Stub, Stub, Stub, validate, lambda step, _: kept.append(step)).run(state, 4)
    assert (kept, saved) == ([1, 2, 3], [3, 4])
    assert (state.best.step, state.live.cooling_since) == (3, 3)
