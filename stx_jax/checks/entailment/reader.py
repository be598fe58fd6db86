"""Reads pairs with the entailment network that ships in the package."""

import functools
import json
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
import regex
import tokenizers
from etils import epath
from flax import traverse_util

from stx_jax import ready, storage
from stx_jax.backbones.encoder import Encoder, quick_encoder
from stx_jax.backbones.hub import Pin, Pretrained
from stx_jax.backbones.linear import Weights
from stx_jax.checks.entailment import network
from stx_jax.run.model_folder import hashed, save_files
from stx_jax.text.edits import plainly
from stx_jax.text.sentences import valid_unicode

_DESCRIPTION, _WEIGHTS = "guard.json", "guard.npz"
_MOST_TOKENS, _MOST_CHARACTERS = 512, 5000  # in a pair
_CHUNK = 256  # pairs whose states are held at a time
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}'’]*")


class Support(NamedTuple):
    """How one text bears another out, in log-odds."""

    unsupported: float
    awkward: float
    worst_word: float
    quote: str  # the words that it bears out least


class Entailment:
    """The base loads when it is first needed."""

    def __init__(self, folder: epath.PathLike = ready.GUARD) -> None:
        self._files, self._loading = hashed(epath.Path(folder)), threading.Lock()
        self.description: dict[str, Any] = json.loads(self._files.read(_DESCRIPTION))

    @functools.cached_property
    def _base(self) -> Pretrained:
        return Pretrained.from_pin(Pin(**self.description["base"]))

    @functools.cached_property
    def tokenizer(self) -> tokenizers.Tokenizer:
        return self._base.tokenizer()

    def fits(self, source: str, rewrite: str) -> bool:
        is_short = len(source) + len(rewrite) <= _MOST_CHARACTERS
        return (
            is_short and len(self.tokenizer.encode(shown(source), shown(rewrite))) <= _MOST_TOKENS
        )

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[Support]:
        """Each pair is a premise and a hypothesis."""
        with self._loading:
            encoder, heads = self._network
        found: list[Support] = []
        for start in range(0, len(pairs), _CHUNK):
            texts = [(shown(a), shown(b)) for a, b in pairs[start : start + _CHUNK]]
            encodings = self.tokenizer.encode_batch(texts)
            states = encoder.states([each.ids for each in encodings])
            states_of = np.split(states, np.cumsum(list(map(len, encodings)))[:-1])
            outputs = (network.read_out(encoder.classifier, heads, each) for each in states_of)
            found += map(_support, texts, encodings, outputs)
        return found

    @property
    def learnt(self) -> Weights:
        return traverse_util.unflatten_dict(
            storage.parse_arrays(self._files.read(_WEIGHTS)), sep="/"
        )

    @functools.cached_property
    def _network(self) -> tuple[Encoder, Weights]:
        learnt = self.learnt
        return quick_encoder(self._base, learnt["adapters"]), learnt["heads"]


@functools.cache
def shipped() -> Entailment:
    """One for all the models of a process."""
    return Entailment()


def save(folder: epath.Path, description: dict[str, Any], learnt: Weights | None = None) -> None:
    files = {_DESCRIPTION: memoryview(storage.json_bytes(description))}
    if learnt:
        halved = learnt | {"adapters": jax.tree.map(np.float16, learnt["adapters"])}
        files[_WEIGHTS] = storage.arrays_bytes(traverse_util.flatten_dict(halved, sep="/"))
    save_files(folder, files)


def shown(text: str) -> str:
    return plainly(valid_unicode(text))


def _support(
    texts: tuple[str, str], encoding: tokenizers.Encoding, outputs: tuple[float, float, np.ndarray]
) -> Support:
    (premise, hypothesis), (unsupported, awkward, by_token) = texts, outputs
    words, known = list(_WORD.finditer(hypothesis)), set(_WORD.findall(premise.lower()))
    doubts = np.full(len(words) + 1, -10.0)  # the last stands for the text's edges
    for token, (side, (start, end)) in enumerate(
        zip(encoding.sequence_ids, encoding.offsets, strict=True)
    ):
        for at, word in enumerate(words if side == 1 else ()):
            if word.start() < end and start < word.end():
                doubts[at] = max(doubts[at], by_token[token])
    is_new = np.array([word[0].lower() not in known for word in words], bool)
    quote = hypothesis
    if words:
        first = last = int(np.argmax(doubts[:-1] + 2 * is_new))
        least = max(doubts[first] - 1.5, -3)
        while doubts[first - 1] > least:
            first -= 1
        while doubts[last + 1] > least:
            last += 1
        quote = hypothesis[words[first].start() : words[last].end()]
    return Support(unsupported, awkward, float(doubts.max()), quote)
