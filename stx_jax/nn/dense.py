"""Linear layers that multiply all rows and tokens as one matrix.

With more axes than two, XLA's CPU backend transposes every layer's gradient in memory.
"""

import functools
from typing import Any

import flax.linen as nn
from jaxtyping import Array, Float


def project(
    values: Float[Array, "*rows width"], matrix: Float[Array, "width outputs"]
) -> Float[Array, "*rows outputs"]:
    flat = values.reshape(-1, values.shape[-1]) @ matrix.astype(values.dtype)
    return flat.reshape(*values.shape[:-1], matrix.shape[-1])


def _dot_general(values: Array, kernel: Array, *_: Any, **__: Any) -> Array:
    return project(values, kernel)


Dense = functools.partial(nn.Dense, dot_general=_dot_general)
