"""A pretrained encoder-decoder: its config, tokenizer and weights."""

from collections.abc import Sequence

from stx_jax.backbones.engine import SOURCE_LENGTHS
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.loading import load_config, load_weights
from stx_jax.errors import UsageError

_ADVICE = "A base must be BART or T5. Try facebook/bart-base or google/flan-t5-base."


class Base:
    def __init__(self, files: Pretrained) -> None:
        self.files, self.config = files, load_config(files, _ADVICE)
        if not (self.config.encoder_layers and self.config.decoder_layers):
            raise UsageError(f"{files.name} is no encoder-decoder. {_ADVICE}")
        if "eos_token_id" not in files.config:
            raise UsageError(f"The config.json of {files.name} lacks 'eos_token_id'.")
        self.end: int = files.config["eos_token_id"]
        self.tokenizer = files.tokenizer()
        self.opening = tuple(self.tokenizer.encode("").ids[:-1])  # what precedes every sentence
        # Unless it is named, the end of a text starts one too, or padding where nothing opens one.
        start = files.config.get("decoder_start_token_id", self.end if self.opening else 0)
        self.prompt = (start, *self.opening)  # what the decoder is given
        added = self.tokenizer.get_added_tokens_decoder()
        self.special = sorted(token for token, entry in added.items() if entry.special)
        self.unknown = self.tokenizer.token_to_id("<unk>")
        room = 2 * self.config.max_positions // 3 - 8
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
        return load_weights(self.files)
