"""A pretrained model that writes: its config, tokenizer and weights."""

from collections.abc import Sequence
from typing import Any

from stx_jax.backbones.engine import SOURCE_LENGTHS
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.loading import Unread, load_config, load_weights
from stx_jax.errors import UsageError

_ADVICE = (
    "A base must be BART, T5 or of the Llama family. Try facebook/bart-base or "
    "HuggingFaceTB/SmolLM2-360M-Instruct."
)


class Base:
    def __init__(self, files: Pretrained) -> None:
        self.files, self.config = files, load_config(files, _ADVICE)
        if not self.config.decoder_layers:
            raise UsageError(f"{files.name} has no decoder. {_ADVICE}")
        if "eos_token_id" not in files.config:
            raise UsageError(f"The config.json of {files.name} lacks 'eos_token_id'.")
        ends, self.tokenizer = files.config["eos_token_id"], files.tokenizer()
        self.prompt: tuple[int, ...]
        self.end: int = ends[-1] if isinstance(ends, list) else ends
        # `opening` and `closing` surround a source, and `prompt` is what the decoder is given.
        if self.config.encoder_layers:
            self.opening, self.closing = tuple(self.tokenizer.encode("").ids[:-1]), (self.end,)
            # Unless it is named, a text's end starts one too, or padding where nothing opens one.
            start: Any = files.config.get("decoder_start_token_id", self.end if self.opening else 0)
            self.prompt = (start, *self.opening)
        else:
            start = files.config.get("bos_token_id")
            self.opening = (self.end if start is None else start,)
            self.closing = self.prompt = (self.encode(["\n"])[0][-1],)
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

    def as_source(self, tokens: Sequence[int], context: Sequence[int] = ()) -> tuple[int, ...]:
        """The `context` follows the sentence, as far as there is room."""
        room = SOURCE_LENGTHS[-1] - len(self.opening) - len(tokens) - len(self.closing)
        return (*self.opening, *tokens, *self.closing, *context[: max(room, 0)])

    def weights(self) -> Weights:
        return load_weights(self.files)

    def adapted(self, adapters: Weights, end: int | None = None) -> Unread:
        """It writes no special token but the one that ends a text, and the unknown one."""
        allowed = self.end if end is None else end, self.unknown
        unspelt = range(self.tokenizer.get_vocab_size(), self.files.config["vocab_size"])
        special = [token for token in self.special if token not in allowed]
        return Unread(self.files, adapters, [*special, *unspelt])
