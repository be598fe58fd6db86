"""A corpus's words, with the tokens that spell each."""

import functools

import numpy as np
from jaxtyping import Int

from stx_jax.methods.words.tokenizer import Tokenizer
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import END, PAD, SPECIAL_COUNT, UNKNOWN

RARE_WORD = "_rare_"  # what a model reads and writes in place of each word that is kept from it


class TokenVocabulary(Vocabulary):
    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        vars(self).update(vars(vocabulary))
        self.tokenizer = tokenizer
        if len(tokenizer.encode_word(RARE_WORD)) == 1:
            self.words = [*self.words[:UNKNOWN], RARE_WORD, *self.words[UNKNOWN + 1 :]]

    @functools.cached_property
    def _pieces(self) -> tuple[Int[np.ndarray, " pieces"], Int[np.ndarray, " words+1"]]:
        pieces = [(), *[(special,) for special in range(1, SPECIAL_COUNT)]]
        pieces += map(self.tokenizer.encode_word, self.words[SPECIAL_COUNT:])
        pieces[UNKNOWN] = self.tokenizer.encode_word(self.words[UNKNOWN]) or (UNKNOWN,)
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
    ) -> Int[np.ndarray, "*rows length"]:
        """The tokens of word ids and then END, with PAD words squeezed out."""
        flat, offsets = self._pieces
        rows = np.pad(words.reshape(-1, words.shape[-1]), [(0, 0), (0, 1)], constant_values=END)
        sizes = self.token_counts[rows]
        cell = np.repeat(np.arange(rows.size), sizes.ravel())
        row = cell // rows.shape[1]
        in_word = np.arange(len(cell)) - (np.cumsum(sizes) - sizes.ravel())[cell]
        position = (np.cumsum(sizes, axis=1) - sizes).ravel()[cell] + in_word
        fits = position < length
        tokens = np.full((len(rows), length), PAD, np.int32)
        tokens[row[fits], position[fits]] = flat[offsets[rows.ravel()[cell]] + in_word][fits]
        return tokens.reshape(*words.shape[:-1], length)
