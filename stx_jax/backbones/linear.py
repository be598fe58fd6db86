"""Linear layers. A kernel keeps PyTorch's layout, and may be in bfloat16; all else is float32."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Weights = dict[str, Any]
Inputs = Float[Array, "*rows inputs"]
Outputs = Float[Array, "*rows outputs"]
Kernel = Float[Array, "outputs inputs"]


def linear(weights: Weights, values: Inputs, stream: bool = False) -> Outputs:
    """`weights` has a kernel, and may have a bias and a low-rank adapter."""
    flat = values.reshape(-1, values.shape[-1])
    result = (_streamed_product if stream else _product)(flat, weights["kernel"])
    if "adapter" in weights:
        down, up = weights["adapter"]
        result += flat @ down @ up
    if "bias" in weights:
        result += weights["bias"]
    return result.reshape(*values.shape[:-1], -1)


class Linear(nn.Module):
    features: int
    stream: bool = False

    @nn.compact
    def __call__(self, values: Inputs) -> Outputs:
        if self.is_initializing():
            self.param("kernel", nn.initializers.normal(0.02), (self.features, values.shape[-1]))
            self.param("bias", nn.initializers.zeros, (self.features,))
        return linear(dict(self.variables["params"]), values, self.stream)


def with_kernels_in(dtype: Any, weights: Weights) -> Weights:
    def cast(path: tuple[Any, ...], array: Any) -> Any:
        return array.astype(dtype, copy=False) if path[-1].key == "kernel" else array

    return jax.tree.map_with_path(cast, weights)


@jax.custom_vjp
def _product(values: Inputs, kernel: Kernel) -> Outputs:
    """Multiplies in the kernel's type and sums in float32, in the backward pass too.

    That is the one form of bfloat16 product that XLA hands to a CPU's own instructions.
    """
    values = values.astype(kernel.dtype)
    return jnp.einsum("ri,oi->ro", values, kernel, preferred_element_type=jnp.float32)


def _backward(operands: tuple[Inputs, Kernel], gradient: Outputs) -> tuple[Inputs, Kernel]:
    values, kernel = operands
    to_values = jnp.dot(gradient.astype(kernel.dtype), kernel, preferred_element_type=jnp.float32)
    return to_values, (gradient.T @ values).astype(kernel.dtype)  # XLA drops a frozen kernel's


_product.defvjp(lambda *operands: (_product(*operands), operands), _backward)


def _streamed_product(values: Inputs, kernel: Kernel) -> Outputs:
    """For few rows. A CPU repacks a product's right side at each call, so the kernel goes left.

    The barriers keep XLA from turning it back.
    """
    columns = jax.lax.optimization_barrier(values.astype(kernel.dtype).T)
    result = jnp.dot(kernel, columns, preferred_element_type=jnp.float32)
    return jax.lax.optimization_barrier(result).T
