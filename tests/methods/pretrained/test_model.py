import jax
import numpy as np
import pytest

from stx_jax.backbones import lora
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import Pretrained
from stx_jax.methods.pretrained import model
from tests.bases import write_base


@pytest.mark.parametrize(("kind", "widened"), [("bart", "up"), ("t5", "up"), ("flan", "gate")])
def test_stored_adapters_reach_the_layers_that_they_were_trained_on(kind, widened, tmp_path):
    """In a gated block, that is the projection which is activated."""
    base = Base(Pretrained(write_base(tmp_path, kind)))
    shapes = jax.eval_shape(lambda: model.init(base, 1, 2, jax.random.key(0)))["adapters"]
    adapters = jax.tree.map(lambda shape: np.ones(shape.shape, np.float32), shapes)
    assert {name: set(part) for name, part in adapters["decoder"].items()} == {
        "own": {"query", "value"},
        "cross": {"query", "value"},
        "feed": {"widen", "narrow"},
    }
    changed = jax.tree.map(np.subtract, lora.merged(base.weights(), adapters), base.weights())
    block = jax.tree.leaves_with_path(changed["decoder"]["blocks"][0])
    assert {(path[0].key, path[1].key) for path, change in block if change.any()} == {
        *((f"{side}_attention", name) for side in ("self", "cross") for name in ("query", "value")),
        ("mlp", widened),
        ("mlp", "down"),
    }
