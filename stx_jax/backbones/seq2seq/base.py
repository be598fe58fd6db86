"""A pretrained encoder-decoder: its architecture, tokenizer and weights."""

from collections.abc import Sequence

from stx_jax.backbones.activations import ACTIVATIONS
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.seq2seq.decoder import SOURCE_LENGTHS
from stx_jax.backbones.seq2seq.families import FAMILIES
from stx_jax.backbones.seq2seq.network import Weights
from stx_jax.errors import UsageError

STACKS = ("encoder", "decoder")


class Base:
    def __init__(self, files: Pretrained) -> None:
        self.files, config = files, files.config
        if (kind := config.get("model_type")) not in FAMILIES:
            raise UsageError(
                f"{files.name} is a model of type {kind!r}, and a base must be BART or T5. "
                "Try facebook/bart-base or google/flan-t5-base."
            )
        self._family = FAMILIES[kind]
        try:
            self.shape = self._family.architecture(config)
            self.end: int = config["eos_token_id"]
        except KeyError as error:
            raise UsageError(f"The config.json of {files.name} lacks {error}.") from None
        if self.shape.activation not in ACTIVATIONS:
            raise UsageError(
                f"{files.name} has the activation {self.shape.activation!r}, and a base must have "
                f"one of {', '.join(ACTIVATIONS)}."
            )
        self.tokenizer = files.tokenizer()
        self.opening = tuple(self.tokenizer.encode("").ids[:-1])  # what precedes every sentence
        start = config.get("decoder_start_token_id", 0 if self.shape.is_t5 else self.end)
        self.prompt = (start, *self.opening)  # what the decoder is given
        added = self.tokenizer.get_added_tokens_decoder()
        self.special = sorted(token for token, entry in added.items() if entry.special)
        self.unknown = self.tokenizer.token_to_id("<unk>")
        room = SOURCE_LENGTHS[-1] if self.shape.is_t5 else 2 * self.shape.max_tokens // 3 - 8
        self.longest = min(room, SOURCE_LENGTHS[-1]) - len(self.prompt)  # tokens in a sentence

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """With no special tokens around them."""
        encodings = self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def decode(self, tokens: Sequence[int], unknown: str) -> str:
        """`unknown` stands for what the tokenizer cannot spell."""
        text: str = self.tokenizer.decode(list(tokens), skip_special_tokens=False)
        return text.replace("<unk>", unknown) if self.unknown in tokens else text

    def as_source(self, tokens: Sequence[int]) -> tuple[int, ...]:
        return (*self.opening, *tokens, self.end)

    def weights(self) -> Weights:
        """In float32 on the host. Read anew at each call."""
        try:
            return self._family.weights(self.files.config, self.files.weights())
        except KeyError as error:
            raise UsageError(
                f"{self.files.name} lacks {error}, so it is not the whole encoder-decoder that "
                "its config.json describes."
            ) from None
