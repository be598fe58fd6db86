"""From each family's config and PyTorch tensors to the modules' parameters."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from stx_jax.backbones.activations import ACTIVATIONS
from stx_jax.backbones.stack.modules import Architecture

Params = dict[str, Any]


class Names(NamedTuple):
    """Where a family keeps each part, less the prefix that its heads put on the stack."""

    words: str
    positions: str
    layer: str
    parts: tuple[str, ...]  # as in _PARTS; several tensors of one part are joined by "+"
    word_head: tuple[str, str, str, str]  # transform, norm, kernel if it is not tied, bias
    class_head: tuple[str, str, str]  # pooling, its activation, classes


_PARTS = (
    "attention_in",
    "attention_out",
    "attention_norm",
    "hidden_in",
    "hidden_out",
    "hidden_norm",
)
_BERT = Names(
    "embeddings.word_embeddings",
    "embeddings.position_embeddings",
    "encoder.layer",
    (
        "attention.self.query+attention.self.key+attention.self.value",
        "attention.output.dense",
        "attention.output.LayerNorm",
        "intermediate.dense",
        "output.dense",
        "output.LayerNorm",
    ),
    (
        "cls.predictions.transform.dense",
        "cls.predictions.transform.LayerNorm",
        "cls.predictions.decoder",
        "cls.predictions",
    ),
    ("pooler.dense", "tanh", "classifier"),
)
FAMILIES = {
    "bert": _BERT,
    "roberta": _BERT._replace(
        word_head=("lm_head.dense", "lm_head.layer_norm", "lm_head.decoder", "lm_head"),
        class_head=("classifier.dense", "tanh", "classifier.out_proj"),
    ),
    "distilbert": _BERT._replace(
        layer="layer",
        parts=(
            "attention.q_lin+attention.k_lin+attention.v_lin",
            "attention.out_lin",
            "sa_layer_norm",
            "ffn.lin1",
            "ffn.lin2",
            "output_layer_norm",
        ),
        word_head=("vocab_transform", "vocab_layer_norm", "vocab_projector", "vocab_projector"),
        class_head=("pre_classifier", "relu", "classifier"),
    ),
    "gpt2": Names(
        "wte",
        "wpe",
        "h",
        ("attn.c_attn", "attn.c_proj", "ln_1", "mlp.c_fc", "mlp.c_proj", "ln_2"),
        ("", "ln_f", "lm_head", "lm_head"),
        ("", "", ""),
    ),
}
FAMILIES["xlm-roberta"] = FAMILIES["roberta"]
_PREFIX = re.compile(r"^(?:(?:bert|roberta|distilbert|transformer)\.)+")
# Settings that change the network in ways that the modules do not follow.
_PLAIN = {
    "position_embedding_type": "absolute",
    "is_decoder": False,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
}


@dataclasses.dataclass(frozen=True)
class Weights:
    architecture: Architecture
    embedding: Params
    layers: list[Params]
    word_head: Params | None
    class_head: Params | None


def is_supported(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in FAMILIES
        and _activation(config) in ACTIVATIONS
        and all(config.get(name, value) == value for name, value in _PLAIN.items())
    )


def convert(config: Mapping[str, Any], stored: Mapping[str, np.ndarray]) -> Weights:
    """Raises KeyError for a missing part of the stack. A head may be absent."""
    names, causal = FAMILIES[config["model_type"]], config["model_type"] == "gpt2"
    tensors = {
        _PREFIX.sub("", key).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for key, tensor in stored.items()
    }

    def part(name: str, prefix: str = "") -> Params:
        weights = [tensors[f"{prefix}{piece}.weight"] for piece in name.split("+")]
        bias = np.concatenate([tensors[f"{prefix}{piece}.bias"] for piece in name.split("+")])
        if weights[0].ndim == 1:
            return {"scale": weights[0], "bias": bias}
        return {"kernel": weights[0].T if causal else _joined(weights), "bias": bias}

    words, positions = tensors[f"{names.words}.weight"], tensors[f"{names.positions}.weight"]
    if "roberta" in config["model_type"]:  # which counts positions from after its padding id
        positions = positions[config.get("pad_token_id", 1) + 1 :]
    if (types := tensors.get("embeddings.token_type_embeddings.weight")) is not None:
        positions = positions + types[0]
    embedding: Params = {"words": words, "positions": positions}
    if not causal:
        embedding["norm"] = part("embeddings.LayerNorm")
    layers = [
        {
            ours: part(theirs, f"{names.layer}.{index}.")
            for ours, theirs in zip(_PARTS, names.parts, strict=True)
        }
        for index in range(_setting(config, 12, "num_hidden_layers", "n_layers", "n_layer"))
    ]

    word_head = class_head = None
    transform, norm, untied, bias = names.word_head
    if f"{norm}.weight" in tensors:
        output = {
            "kernel": tensors.get(f"{untied}.weight", words),
            "bias": tensors.get(f"{bias}.bias", np.zeros(len(words), np.float32)),
        }
        word_head = {"norm": part(norm), "words": output}
        word_head |= {} if causal else {"transform": part(transform)}
    pooling, _, classes = names.class_head
    if f"{classes}.weight" in tensors and f"{pooling}.weight" in tensors:
        class_head = {"pooling": part(pooling), "classes": part(classes)}
    architecture = Architecture(
        heads=_setting(config, 12, "num_attention_heads", "n_heads", "n_head"),
        hidden_width=len(layers[0]["hidden_in"]["bias"]),
        activation=_activation(config),
        epsilon=_setting(config, 1e-12, "layer_norm_eps", "layer_norm_epsilon"),
        causal=causal,
    )
    return Weights(architecture, embedding, layers, word_head, class_head)


def _joined(kernels: list[np.ndarray]) -> np.ndarray:
    return kernels[0] if len(kernels) == 1 else np.concatenate(kernels)


def _activation(config: Mapping[str, Any]) -> str:
    return _setting(config, "gelu", "hidden_act", "activation", "activation_function")


def _setting(config: Mapping[str, Any], default: Any, *names: str) -> Any:
    return next((config[name] for name in names if name in config), default)
