"""A corpus's words: how they are spelt, and how strongly each belongs to each style."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np
import regex
from jaxtyping import Bool, Float, Int

from stx_jax.contracts import PAD, SPECIAL_COUNT, UNKNOWN
from stx_jax.style.tokenizer import Tokenizer
from stx_jax.text.words import TextForm, is_link

STYLE_WORD_EVIDENCE = 1.0  # e times likelier in one style than in the others
_PSEUDO_COUNT = 2.0
_ORDINARY = regex.compile(r"[\p{L}'][\p{L}\p{M}'./&\-]*(?<!^'+)|[.,;:!?&\-。，！？；：、…]+")


class Vocabulary:
    """Words are lower case. Word ids below SPECIAL_COUNT stand for the special tokens."""

    def __init__(
        self,
        form: TextForm,
        spellings: Sequence[str],
        counts: Int[np.ndarray, "styles words"],
        tokenizer: Tokenizer,
    ) -> None:
        self.form = form
        self.spellings = spellings  # each word as it is usually written inside a sentence
        self.counts = counts
        self.tokenizer = tokenizer
        self.words = [spelling.lower() for spelling in spellings]
        self.index = {word: i for i, word in enumerate(self.words) if i >= SPECIAL_COUNT}
        self.style_count = len(counts)

        totals = counts.sum(axis=1, keepdims=True)
        # The same pseudo-frequency for all, so that a word no style has favours none.
        frequency = counts / totals + _PSEUDO_COUNT / totals.min()
        others = (frequency.sum(axis=0) - frequency) / (len(counts) - 1)
        self.log_frequency: Float[np.ndarray, "styles words"] = np.log(frequency)
        self.evidence: Float[np.ndarray, "styles words"] = np.log(frequency / others)

    def ids(self, words: Iterable[str]) -> list[int]:
        return [self.index.get(word, UNKNOWN) for word in words]

    def leaning(self, ids: Sequence[int], source: int, target: int) -> Float[np.ndarray, " words"]:
        """How much likelier each word is in the source style than in the target, in nats."""
        ids = list(ids)
        if source == target:
            return self.evidence[source, ids]
        return self.log_frequency[source, ids] - self.log_frequency[target, ids]

    @functools.cached_property
    def fixed(self) -> Bool[np.ndarray, " words"]:
        """Words that no rewrite may add or remove: names, numbers, links, symbols, unknown ones."""
        # A capitalised word that is both common and telling, like "Yahweh", is a matter of style.
        telling = (self.evidence > 1.5) & (self.log_frequency > np.log(5e-4))
        return np.array(
            [
                not _ORDINARY.fullmatch(word)
                or ("." in word and is_link(word))
                or (spelling.istitle() and not is_style and word.partition("'")[0] != "i")
                for word, spelling, is_style in zip(
                    self.words, self.spellings, telling.any(axis=0), strict=True
                )
            ]
        )

    @functools.cached_property
    def _pieces(self) -> tuple[Int[np.ndarray, " pieces"], Int[np.ndarray, " words+1"]]:
        pieces = [(), *[(special,) for special in range(1, SPECIAL_COUNT)]]
        pieces += map(self.tokenizer.encode_word, self.words[SPECIAL_COUNT:])
        flat = np.fromiter((token for word in pieces for token in word), np.int32)
        return flat, np.cumsum([0, *map(len, pieces)])

    @functools.cached_property
    def token_counts(self) -> Int[np.ndarray, " words"]:
        return np.diff(self._pieces[1]).astype(np.int32)

    @functools.cached_property
    def word_of_token(self) -> Int[np.ndarray, " tokens"]:
        """The word that each token spells by itself, or PAD."""
        tokenizer = self.tokenizer
        spelt = ["".join(tokenizer.decode([token])) for token in range(tokenizer.size)]
        return np.array([self.index.get(word, PAD) for word in spelt]) * tokenizer.starts_word

    def spell(
        self, words: Int[np.ndarray, "*rows words"], length: int
    ) -> tuple[Int[np.ndarray, "*rows length"], Int[np.ndarray, "*rows length"]]:
        """Tokens of word ids, with PAD words squeezed out, and the column of each token's word."""
        flat, offsets = self._pieces
        rows = words.reshape(-1, words.shape[-1])
        sizes = self.token_counts[rows]
        cell = np.repeat(np.arange(rows.size), sizes.ravel())
        row, column = np.divmod(cell, rows.shape[1])
        in_word = np.arange(len(cell)) - (np.cumsum(sizes) - sizes.ravel())[cell]
        position = (np.cumsum(sizes, axis=1) - sizes).ravel()[cell] + in_word
        fits = position < length
        tokens = np.full((len(rows), length), PAD, np.int32)
        columns = np.zeros_like(tokens)
        tokens[row[fits], position[fits]] = flat[offsets[rows.ravel()[cell]] + in_word][fits]
        columns[row[fits], position[fits]] = column[fits]
        shape = (*words.shape[:-1], length)
        return tokens.reshape(shape), columns.reshape(shape)
