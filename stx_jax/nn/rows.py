"""A batch of (style, row) as one run of rows, for a network that all styles share."""

import jax.numpy as jnp
from jaxtyping import Array, Int

from stx_jax.contracts import Batch


def merge_styles(batch: Batch) -> tuple[Batch, Int[Array, " rows"]]:
    """The merged batch and each row's style. Rows go first, so each device's stay together."""
    styles, rows = next(iter(batch.values())).shape[:2]
    merged = {
        name: jnp.swapaxes(values, 0, 1).reshape(rows * styles, -1)
        for name, values in batch.items()
    }
    return merged, jnp.tile(jnp.arange(styles), rows)
