"""Finds the pairs in texts that say the same things in no known order, as translations do."""

import collections
import itertools

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from stx_jax.style.encoded import EncodedText
from stx_jax.text.words import TextForm

_SENTENCES = 60_000  # of each style
_COMMON = 60  # a word or pair of words in more sentences than this proposes no match
_LEAST_COSINE = 0.2
_MARGIN = 1.5  # over the next best match
_TRANSLATED = 0.2  # share of sentences matched; between unrelated texts it is a few hundredths
_BLOCK = 2000


def mine_pairs(text: EncodedText, first: int, second: int) -> Int[np.ndarray, "pairs 2"]:
    """Sentences that are each other's clear best match, or none if too few are."""
    chosen = [text.spread(style, _SENTENCES) for style in (first, second)]
    features = _features(text, np.concatenate(chosen))
    left, right = features[: len(chosen[0])], features[len(chosen[0]) :]
    sample = left[:: max(1, len(chosen[0]) // _BLOCK)]
    if np.mean(_best_matches(sample, right) >= 0) < _TRANSLATED:
        return np.zeros((0, 2), int)
    forth, back = _best_matches(left, right), _best_matches(right, left)
    rows = np.flatnonzero((forth >= 0) & (back[forth] == np.arange(len(forth))))
    return np.stack([chosen[0][rows], chosen[1][forth[rows]]], axis=1)


def _features(text: EncodedText, sentences: Int[np.ndarray, " rows"]) -> sparse.csr_array:
    """Unit vectors of words and pairs of words, weighted by rarity, without the common ones."""
    # From the lines themselves, since the vocabulary lacks the rare words that matter most here.
    index, form = collections.defaultdict[str, int](itertools.count().__next__), TextForm()
    ids = [[index[word] for word in form.words(text.line(row).lower())] for row in sentences]
    words = np.concatenate(ids).astype(np.int64)
    rows = np.repeat(np.arange(len(ids)), list(map(len, ids)))
    inside = rows[1:] == rows[:-1]
    keys = np.concatenate([words, (words[:-1] << 32 | words[1:])[inside]])
    _, columns, counts = np.unique(keys, return_inverse=True, return_counts=True)
    weights = np.log(len(ids) / counts) * (counts <= _COMMON)
    rows = np.concatenate([rows, rows[1:][inside]])
    matrix = sparse.csr_array((weights[columns].astype(np.float32), (rows, columns)))
    matrix.eliminate_zeros()
    norms: Float[np.ndarray, " rows"] = np.sqrt((matrix * matrix).sum(axis=1))
    return sparse.csr_array(matrix / np.maximum(norms, 1e-9)[:, None])


def _best_matches(left: sparse.csr_array, right: sparse.csr_array) -> Int[np.ndarray, " left"]:
    """-1 where no match stands out."""
    matches, columns = np.full(left.shape[0], -1), right.T.tocsr()
    for start in range(0, left.shape[0], _BLOCK):
        block = left[start : start + _BLOCK] @ columns
        for row in range(block.shape[0]):
            part = slice(*block.indptr[row : row + 2])
            if (cosines := block.data[part]).size < 2:
                cosines = np.pad(cosines, (0, 2))
            second, best = np.partition(cosines, -2)[-2:]
            if best >= max(_LEAST_COSINE, _MARGIN * second):
                matches[start + row] = block.indices[part][cosines.argmax()]
    return matches
