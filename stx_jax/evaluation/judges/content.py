"""Lin et al.'s content score: how alike two sentences are once style words are left out."""

import collections
from collections.abc import Mapping, Sequence

import fasttext
import numpy as np
from jaxtyping import Float

from stx_jax.evaluation.judges.arrays import ArrayJudge, pack_words
from stx_jax.evaluation.judges.classifier import train_fasttext

SMOOTHING = 1.0
THRESHOLD = 5.0
SETTINGS = {"dim": 100, "minCount": 1, "maxn": 0, "minn": 0, "bucket": 0}
# Epochs follow from this, so a large corpus takes no longer and a small one is still learned.
WORDS_TO_READ = 9_000_000
_MAX_EPOCHS = 50


def style_words(sentences_by_style: Sequence[Sequence[str]]) -> list[str]:
    """Words whose style magnitude (equation 8) passes the threshold for some style.

    Counts are scaled as if all styles had as much text; otherwise every word of a much larger
    style would pass.
    """
    counters = [
        collections.Counter(word for sentence in sentences for word in sentence.split())
        for sentences in sentences_by_style
    ]
    words = sorted(set().union(*counters))
    counts = np.array([[counter[word] for word in words] for counter in counters], float)
    sizes = counts.sum(axis=1, keepdims=True)
    counts *= sizes.mean() / np.maximum(sizes, 1)
    magnitude = (counts + SMOOTHING) / (counts.sum(axis=0) - counts + SMOOTHING)
    return [words[index] for index in np.flatnonzero(magnitude.max(axis=0) > THRESHOLD)]


class ContentJudge(ArrayJudge):
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays)
        self._vectors = arrays["vectors"]
        self._ids = {word: index for index, word in enumerate(self._words("words"))}
        self._style_words = frozenset(self._words("style_words"))

    @classmethod
    def train(cls, sentences_by_style: Sequence[Sequence[str]]) -> "ContentJudge":
        rows = [f"{sentence}\n" for sentences in sentences_by_style for sentence in sentences]
        length = sum(row.count(" ") + 1 for row in rows)
        epochs = min(max(round(WORDS_TO_READ / length), 1), _MAX_EPOCHS)
        model = train_fasttext(
            fasttext.train_unsupervised, rows, model="skipgram", epoch=epochs, **SETTINGS
        )
        # fastText splits at ASCII spaces only, which are all that normalised text has.
        return cls(
            {
                "words": pack_words(model.words),
                "vectors": np.array(model.get_input_matrix()),
                "style_words": pack_words(style_words(sentences_by_style)),
            }
        )

    def similarity(
        self, sources: Sequence[str], outputs: Sequence[str]
    ) -> Float[np.ndarray, " lines"]:
        """The cosine between the mean vectors of each source and its output."""
        return np.array([self._cosine(*pair) for pair in zip(sources, outputs, strict=True)])

    def _cosine(self, source: str, output: str) -> float:
        if not output:
            return 0.0
        before, after = (
            [word for word in sentence.split() if word not in self._style_words]
            for sentence in (source, output)
        )
        if before == after:  # also where neither has a word with a vector
            return 1.0
        one, other = (
            self._vectors[[self._ids[word] for word in words if word in self._ids]].sum(axis=0)
            for words in (before, after)
        )
        lengths = float(np.linalg.norm(one) * np.linalg.norm(other))
        return float(one @ other) / lengths if lengths else 0.0
