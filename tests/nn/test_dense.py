import flax.linen as nn
import jax
import numpy as np
import pytest

from stx_jax.nn.dense import Dense


@pytest.mark.parametrize("rows", [(), (3,), (3, 5), (2, 3, 5), (0, 5)])
def test_dense_has_the_weights_outputs_and_gradients_of_flaxs(rows):
    values = jax.random.normal(jax.random.key(0), (*rows, 4))

    @jax.jit(static_argnums=0)
    def everything(layer):
        outputs, params = layer.init_with_output(jax.random.key(1), values)
        gradients = jax.grad(lambda *inputs: (layer.apply(*inputs) ** 2).sum(), (0, 1))
        return params, outputs, gradients(params, values)

    def assert_close(ours, theirs):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, strict=True)

    jax.tree.map(assert_close, everything(Dense(6)), everything(nn.Dense(6)))
