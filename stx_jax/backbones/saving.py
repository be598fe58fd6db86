"""A base as the files that the `transformers` library loads, set up to decode as we do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tokenizers
from jaxtyping import Float
from tokenizers import normalizers

from stx_jax import storage
from stx_jax.backbones import lora
from stx_jax.backbones.base import Base
from stx_jax.backbones.engine import room_for
from stx_jax.backbones.families import FAMILIES
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Tensors
from stx_jax.contracts import IMPOSSIBLE
from stx_jax.errors import UsageError

_CLASSES = {
    "bart": "BartForConditionalGeneration",
    "t5": "T5ForConditionalGeneration",
    "llama": "LlamaForCausalLM",
    "qwen2": "Qwen2ForCausalLM",
    "qwen3": "Qwen3ForCausalLM",
}
# A base's own way to decode, which older configs hold, its path, and pointers to its own code.
_DROPPED = """bad_words_ids begin_suppress_tokens do_sample early_stopping
encoder_no_repeat_ngram_size forced_bos_token_id forced_eos_token_id length_penalty max_length
min_length no_repeat_ngram_size num_beam_groups num_beams num_return_sequences repetition_penalty
suppress_tokens task_specific_params temperature top_k top_p _name_or_path auto_map"""
_EMBEDDINGS = ("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head")
_HEAD = ("lm_head.weight", "final_logits_bias")


def check_foldable(base: Base) -> None:
    """Refuses a base that cannot hold a steering vector in its weights."""
    if base.files.config["model_type"] not in ("bart", "t5"):
        raise UsageError(
            f"On {base.files.name} the style is added to the rewrite's tokens and not to the "
            "source's, which transformers cannot do. Only a writer on BART or T5 has that format."
        )
    if len(base.opening) > 1 or tuple(base.tokenizer.encode("").ids) != base.as_source(()):
        raise UsageError(
            f"The tokenizer of {base.files.name} does not start and end a text as its writer does, "
            "so transformers would write something else."
        )


def folded_tensors(
    base: Base, adapters: Weights, steering: Float[np.ndarray, " width"]
) -> dict[str, np.ndarray]:
    """Under PyTorch's names, with the adapters and the steering vector in them."""
    settings, tensors = base.files.config, Tensors(base.files.weights())
    # Its kernels are the tensors themselves, so merging changes those.
    weights = lora.merged(FAMILIES[settings["model_type"]].weights(settings, tensors), adapters)
    table = tensors.tied(*_EMBEDDINGS)
    head = tensors.get("lm_head.weight", table)
    tensors.update({f"{name}.weight": table for name in _EMBEDDINGS} | {"lm_head.weight": head})
    if settings["model_type"] == "t5":  # it has no bias anywhere, so the decoder gets its own table
        return tensors | {"decoder.embed_tokens.weight": table + steering}
    tensors["decoder.layernorm_embedding.bias"] += steering
    weights["output"]["bias"][base.adapted({}).forbidden] = IMPOSSIBLE
    tensors["final_logits_bias"] = weights["output"]["bias"][None]
    if settings.get("tie_word_embeddings", True):
        for name in _EMBEDDINGS[1:]:
            if np.array_equal(tensors[f"{name}.weight"], table):
                del tensors[f"{name}.weight"]
    return {name if name in _HEAD else f"model.{name}": array for name, array in tensors.items()}


def model_files(base: Base, end: int) -> dict[str, bytes]:
    """The configs of the network and of greedy decoding up to the token `end`."""
    settings, dropped = base.files.config, _DROPPED.split()
    if (kind := settings["model_type"]) not in _CLASSES:
        raise UsageError(f"A base of the type {kind!r} cannot be exported for transformers.")
    config = {key: value for key, value in settings.items() if key not in dropped}
    config |= {"architectures": [_CLASSES[kind]], "dtype": "float32", "torch_dtype": "float32"}
    tokens: dict[str, int] = {"eos_token_id": end, "pad_token_id": _padding(base)}
    bias = np.zeros(settings["vocab_size"], np.float32)
    bias[base.adapted({}, end).forbidden] = 1
    generation: dict[str, Any] = {"do_sample": False, "num_beams": 1}
    if base.config.encoder_layers:
        tokens["decoder_start_token_id"] = base.prompt[0]
        for opening in base.opening:  # it must be written first, and BART's own bias bars it later
            generation["forced_bos_token_id"], bias[opening] = opening, 0
    generation["max_new_tokens"] = min(room_for(base.longest), base.config.max_positions - 1)
    generation["suppress_tokens"] = np.flatnonzero(bias).tolist()
    return {
        "config.json": storage.json_bytes(config | tokens),
        "generation_config.json": storage.json_bytes(generation | tokens),
    }


def tokenizer_files(
    base: Base, end: int, replaced: Mapping[str, str] = {}, chat_template: str = ""
) -> dict[str, bytes]:
    """With no template, a text is read as we read it: with these characters `replaced`, with
    single spaces, and with no special token in it."""
    tokenizer = tokenizers.Tokenizer.from_str(base.tokenizer.to_str())
    named = {"eos_token": end, "pad_token": _padding(base), "unk_token": base.unknown}
    config: dict[str, Any] = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # any other rebuilds the tokenizer's steps
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
        **{key: tokenizer.id_to_token(token) for key, token in named.items() if token is not None},
    }
    if chat_template:
        config |= {"chat_template": chat_template, "padding_side": "left"}
    else:
        config["split_special_tokens"] = True
        steps: Sequence[Any] = [
            *(normalizers.Replace(old, new) for old, new in replaced.items()),
            normalizers.Replace(tokenizers.Regex(r"\s+"), " "),
            normalizers.Strip(),
            *([] if tokenizer.normalizer is None else [tokenizer.normalizer]),
        ]
        tokenizer.normalizer = normalizers.Sequence(list(steps))
    return {
        "tokenizer.json": tokenizer.to_str().encode(),
        "tokenizer_config.json": storage.json_bytes(config),
    }


def _padding(base: Base) -> int:
    token = base.files.config.get("pad_token_id")
    return token if token in base.special else base.end
