"""Outside judges of the architectures that have no Flax network here. Imported only for those."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers

from stx_jax.errors import UsageError, first_line

_BATCH_TOKENS = 512  # a language model's logits take 200 kB a token
_MAX_TOKENS = 512
_HEADS = {"logits": "AutoModelForSequenceClassification", "surprisal": "AutoModelForCausalLM"}


class TorchNetwork:
    def __init__(self, name: str, task: str) -> None:
        transformers.logging.disable_progress_bar()
        kind = getattr(transformers, _HEADS[task])
        try:
            # Other formats of weights are pickles, which run code when read.
            model = kind.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"Cannot load the outside judge {name!r}: {first_line(error)}\n"
                "Give a Hugging Face name or a folder, with weights in safetensors."
            ) from error
        if task == "surprisal" and tokenizer.eos_token_id is None:
            raise UsageError(f"{name} has no end-of-text token. Name a causal language model.")
        self._tokenizer, self._model = tokenizer, model.float().eval()
        self.config = model.config.to_dict()

    def logits(self, texts: Sequence[str]) -> list[list[float]]:
        rows = self._encode(texts, special_tokens=True)
        return _by_length(rows, lambda ids: self._model(ids).logits.tolist())

    def surprisal(self, texts: Sequence[str]) -> list[list[float]]:
        rows = self._encode(texts, special_tokens=False)
        return _by_length([[self._tokenizer.eos_token_id, *row] for row in rows], self._surprisal)

    def _surprisal(self, ids: torch.Tensor) -> list[list[float]]:
        length = ids.shape[1] - 1
        if not length:  # an empty output costs as much as one token guessed at random
            return [[math.log(len(self._tokenizer)), 1]] * len(ids)
        logits = self._model(ids[:, :-1]).logits
        nats = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), ids[:, 1:].flatten(), reduction="none"
        )
        return [[total, length] for total in nats.view(-1, length).sum(1).tolist()]

    def _encode(self, texts: Sequence[str], special_tokens: bool) -> list[list[int]]:
        positions = getattr(self._model.config, "max_position_embeddings", _MAX_TOKENS)
        limit = min(_MAX_TOKENS, positions - 2)
        encoded = self._tokenizer(
            list(texts), add_special_tokens=special_tokens, truncation=True, max_length=limit
        )
        return encoded["input_ids"]


def _by_length(rows: Sequence[list[int]], run: Callable[[torch.Tensor], list[Any]]) -> list[Any]:
    """Batches rows of equal length, so that no model needs a padding token."""
    results: dict[int, Any] = {}
    for length in {len(row) for row in rows}:
        indices = [index for index, row in enumerate(rows) if len(row) == length]
        size = max(1, _BATCH_TOKENS // max(length, 1))
        for start in range(0, len(indices), size):
            batch = indices[start : start + size]
            with torch.inference_mode():
                results.update(zip(batch, run(torch.tensor([rows[i] for i in batch])), strict=True))
    return [results[index] for index in range(len(rows))]
