"""The `paper` recipe's network, built from our weights. Both twins share it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional

from stx_jax.contracts import IMPOSSIBLE, Params
from stx_jax.decoding.fixed_shapes import LENGTHS
from stx_jax.methods.adaptive.config import ModelConfig
from stx_jax.nn.masked import sinusoids
from stx_jax.style.word_ids import PAD, START

Heads = Float[Tensor, "rows heads tokens depth"]
Attend = Callable[[Heads, Heads, Heads], Heads]  # queries, keys, values
Linear = Callable[..., Tensor]  # as torch.nn.functional.linear


def _parameter(values: Any) -> nn.Parameter:
    return nn.Parameter(torch.tensor(np.array(values, order="C")))


class Block(nn.Module):
    def __init__(self, weights: Params, config: ModelConfig) -> None:
        super().__init__()
        self.heads, self.dropout = config.heads, nn.Dropout(config.dropout)
        self.scales = nn.ParameterList(_parameter(weights[f"RMSNorm_{i}"]["scale"]) for i in (0, 1))
        self.kernels = nn.ParameterDict(
            {name: _parameter(w["kernel"].T) for name, w in weights.items() if "kernel" in w}
        )

    def forward(
        self,
        state: Float[Tensor, "rows tokens width"],
        linear: Linear,
        attend: Attend,
        recalled: Float[Tensor, "rows 1 width"] | None = None,
    ) -> Float[Tensor, "rows tokens width"]:
        kernels = self.kernels
        projected = linear(norm(state, self.scales[0]), kernels["attention_in"])
        attended = attend(*projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4))
        attended = attended.transpose(1, 2).flatten(2)
        state = state + self.dropout(linear(attended, kernels["attention_out"]))
        if recalled is not None:
            state = state + self.dropout(recalled)
        hidden = torch.relu(linear(norm(state, self.scales[1]), kernels["hidden_in"]))
        return state + self.dropout(linear(hidden, kernels["hidden_out"]))


def norm(state: Tensor, scale: Tensor) -> Tensor:
    return functional.rms_norm(state, scale.shape, scale, 1e-6)


def attention(queries: Heads, keys: Heads, values: Heads, visible: Tensor) -> Heads:
    logits = queries @ keys.transpose(-1, -2) * queries.shape[-1] ** -0.5
    return torch.softmax(logits.masked_fill(~visible, IMPOSSIBLE), dim=-1) @ values


class Network(nn.Module):
    def __init__(self, params: Params, config: ModelConfig) -> None:
        super().__init__()
        own, style = params["autoencoder"]["params"], params["style"]["params"]
        self.config = config
        self.encoder, self.decoder = (
            nn.ModuleList(Block(own[f"{side}_{i}"], config) for i in range(config.layers))
            for side in ("encoder", "decoder")
        )
        self.embedding = _parameter(own["embedding"]["embedding"])
        self.output_bias = _parameter(own["output_bias"])
        self.encoder_scale = _parameter(own["encoder_norm"]["scale"])
        self.decoder_scale = _parameter(own["decoder_norm"]["scale"])
        self.styles = _parameter(style["embeddings"])
        self.style_kernel = _parameter(style["Dense_0"]["kernel"])
        self.style_bias = _parameter(style["Dense_0"]["bias"])
        places = sinusoids(np.arange(LENGTHS[-1]), config.width)  # type: ignore[arg-type]
        self.places = nn.Buffer(torch.tensor(np.array(places)))
        self.attention: Callable[..., Heads] = attention
        self.linear: Linear = functional.linear

    def embed(self, tokens: Int[Tensor, "rows tokens"], places: Tensor) -> Tensor:
        return functional.embedding(tokens, self.embedding) * self.config.width**0.5 + places

    def encode(self, tokens: Int[Tensor, "rows length"]) -> Float[Tensor, "rows width"]:
        real, state = tokens != PAD, self.embed(tokens, self.places[: tokens.shape[1]])
        attend = functools.partial(self.attention, visible=real[:, None, None])
        for block in self.encoder:
            state = block(state, self.linear, attend)
        return (torch.sigmoid(norm(state, self.encoder_scale)) * real[..., None]).sum(dim=1)

    def recall(self, memory: Float[Tensor, "rows width"]) -> list[Tensor]:
        """What each decoder layer takes from the latent vector."""
        return [self.linear(memory[:, None], block.kernels["memory"]) for block in self.decoder]  # type: ignore[index]

    def states(self, fed: Int[Tensor, "rows length"], memory: Tensor) -> Tensor:
        length = fed.shape[1]
        causal = torch.ones(length, length, dtype=torch.bool, device=fed.device).tril()
        attend = functools.partial(self.attention, visible=causal)
        state = self.embed(fed, self.places[:length])
        for block, recalled in zip(self.decoder, self.recall(memory), strict=True):
            state = block(state, self.linear, attend, recalled)
        return norm(state, self.decoder_scale)

    def logits(self, state: Float[Tensor, "*rows width"]) -> Float[Tensor, "*rows vocab"]:
        return self.linear(state, self.embedding, self.output_bias)

    def reconstruct(self, tokens: Int[Tensor, "rows length"], styles: Tensor) -> tuple[Tensor, ...]:
        """The decoder's states, and the style classifier's loss."""
        z = self.encode(tokens)
        fed = functional.pad(tokens[:, :-1], (1, 0), value=START)
        guess = z.detach() @ self.styles.T @ self.style_kernel + self.style_bias
        style_loss = functional.cross_entropy(functional.pad(guess, (1, 0)), styles)
        return self.states(fed, z + self.styles.detach()[styles]), style_loss

    def cross_entropy(self, state: Tensor, tokens: Int[Tensor, "rows length"]) -> Tensor:
        return functional.cross_entropy(
            self.logits(state).flatten(0, 1),
            tokens.flatten(),
            ignore_index=PAD,
            label_smoothing=self.config.label_smoothing,
        )
