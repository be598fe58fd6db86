"""A linear layer on oneDNN. PyTorch's own uses MKL, which has under half that rate on some CPUs."""

from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor


# An operator of our own, since the compiler accepts PyTorch's only with frozen weights.
@torch.library.custom_op("twins::product", mutates_args=())
def _product(inputs: Tensor, weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], "")


def _gradients(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor]:
    inputs, weight = ctx.saved_tensors
    if inputs.shape[1] < upstream.shape[1]:  # the left side gets copied, so it is the narrower
        return _product(upstream, weight.T), _product(inputs.T, upstream.T).T
    return _product(upstream, weight.T), _product(upstream.T, inputs.T)


_product.register_fake(lambda inputs, weight: inputs.new_empty(inputs.shape[0], weight.shape[0]))
_product.register_autograd(
    _gradients, setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs)
)


def linear(
    inputs: Float[Tensor, "*rows old"], weight: Float[Tensor, "new old"], bias: Tensor | None = None
) -> Float[Tensor, "*rows new"]:
    outputs = _product(inputs.flatten(0, -2), weight).unflatten(0, inputs.shape[:-1])
    return outputs if bias is None else outputs + bias
