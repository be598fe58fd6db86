"""The contract suite for the word methods, and what more they share."""

import jax
import numpy as np
import pytest

import stx_jax
from stx_jax.methods import METHODS
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.model import load_model
from stx_jax.testing import SOURCES, MethodContract, is_flipped
from stx_jax.training.state import initial_state
from stx_jax.training.step import make_step
from tests.support import (
    quick_jit,
    tiny_settings,
    untrained,
)


class Ours(MethodContract):
    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, trained):
        return trained(cls.method)

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, model_of):
        return model_of(cls.method)


class TestEditor(Ours):
    method = "editor"


@pytest.mark.slow
class TestOneToMany(Ours):
    method = "onetomany"


@pytest.mark.slow
class TestAdaptive(Ours):
    method = "adaptive"


def test_padding_changes_no_loss(method):
    instance, params, batch = untrained(method, train__precision="float32")
    padded = {
        name: np.pad(rows, [(0, 0), (0, 0), (0, 3)][: rows.ndim]) for name, rows in batch.items()
    }
    loss = quick_jit(instance.updates()[0].loss)
    short, long = (loss(params, rows, jax.random.key(0))[0] for rows in (batch, padded))
    assert float(short) == pytest.approx(float(long), rel=1e-4)


def test_each_update_changes_only_its_own_parameters(method):
    styles = ("negative", "neutral", "positive")
    instance, params, batch = untrained(method, styles, optimizer__name="sgd", optimizer__average=0)
    updates = instance.updates()
    assert sorted(update.group for update in updates) == sorted(params)
    for update in updates:
        live = initial_state(lambda _: params, [update], np.uint32(0)).live
        after, _ = quick_jit(make_step([update], 1, 1))(live, batch, {})
        for group in params:
            same = jax.tree.all(jax.tree.map(np.array_equal, params[group], after.params[group]))
            assert same == (group != update.group)


@pytest.mark.slow
def test_bfloat16_trains_and_transfers(trained, method):
    (half, params, batch), (full, _, _) = (
        untrained(method, train__precision=name) for name in ("bfloat16", "float32")
    )
    losses = [
        quick_jit(m.updates()[0].loss)(params, batch, jax.random.key(0))[0] for m in (half, full)
    ]
    assert losses[0] != losses[1] and float(losses[0]) == pytest.approx(float(losses[1]), rel=0.05)

    prepared, weights = load_model(trained(method))
    settings = tiny_settings(method, train__precision="bfloat16")
    instance = METHODS[method](settings, prepared.vocabulary, prepared.tables)
    rewriter = Rewriter(instance, settings.rewrite, prepared, weights)
    results = rewriter.rewrite(SOURCES["negative"][:10], Options("positive"))
    assert (
        sum(is_flipped(r.source, r.rewrites[0].text, "negative", "positive") for r in results) >= 6
    )


@pytest.mark.parametrize("name", ["onetomany", "adaptive"])
def test_a_later_update_reuses_what_the_first_computed(name):
    method, params, batch = untrained(name)
    (first, second), key = method.updates(), jax.random.key(0)
    _, (_, shared) = jax.eval_shape(first.loss.with_shared, params, batch, key)
    alone, helped = (
        str(jax.make_jaxpr(second.loss)(params, b, key)) for b in (batch, batch | shared)
    )
    assert 0 < helped.count("dot_general") < alone.count("dot_general") / 2


@pytest.mark.slow
def test_after_warming_up_the_editor_compiles_nothing(trained, caplog):
    model = stx_jax.load(trained("editor"))
    model.warmup()
    with jax.log_compiles():
        for clauses in range(1, 9):
            model.transfer("the soup was bland and " * clauses + "cold .", "positive", n=3)
    assert "Compiling" not in caplog.text
