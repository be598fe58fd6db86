"""Lin et al.'s content score: how alike two sentences are once style words are left out."""

import collections
import random
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import fasttext
import numpy as np
from jaxtyping import Float

from stx_jax import storage
from stx_jax.evaluation.judges.vocabulary import pack_words, unpack_words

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


class ContentJudge:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = dict(arrays)
        self._vectors = arrays["vectors"]
        self._ids = {word: index for index, word in enumerate(unpack_words(arrays["words"]))}
        self._style_words = frozenset(unpack_words(arrays["style_words"]))

    @classmethod
    def train(cls, sentences_by_style: Sequence[Sequence[str]]) -> "ContentJudge":
        rows = [f"{sentence}\n" for sentences in sentences_by_style for sentence in sentences]
        random.Random(0).shuffle(rows)
        length = sum(row.count(" ") + 1 for row in rows)
        epochs = min(max(round(WORDS_TO_READ / length), 1), _MAX_EPOCHS)
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "train.txt")
            path.write_text("".join(rows), encoding="utf-8")
            model = fasttext.train_unsupervised(
                str(path),
                "skipgram",
                epoch=epochs,
                label="<style>",
                thread=1,
                verbose=0,
                **SETTINGS,
            )
        # fastText splits at ASCII spaces only, which are all that normalised text has.
        return cls(
            {
                "words": pack_words(model.words),
                "vectors": np.array(model.get_input_matrix()),
                "style_words": pack_words(style_words(sentences_by_style)),
            }
        )

    @classmethod
    def load(cls, path: Path) -> "ContentJudge":
        return cls(storage.read_arrays(path))

    def save(self, path: Path) -> None:
        storage.write_arrays(path, self._arrays)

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
