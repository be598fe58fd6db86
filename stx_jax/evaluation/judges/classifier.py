"""The fastText style classifier of Kim and Sohn's section 4.3."""

import random
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
from jaxtyping import Float

SETTINGS = {"epoch": 25, "wordNgrams": 2, "lr": 1.0, "dim": 10}
# Normalising splits "<" from what follows, so no word of the text can pass for a label.
_LABEL = "<style>"
_MAX_BUCKETS = 2_000_000


def train_fasttext(train: Callable[..., Any], rows: list[str], **settings: Any) -> Any:
    """Shuffles `rows`, and trains on them. The same rows always give the same model."""
    random.Random(0).shuffle(rows)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "train.txt")
        path.write_text("".join(rows), encoding="utf-8")
        # More than one thread would give a different judge every time.
        return train(str(path), label=_LABEL, thread=1, verbose=0, **settings)


class StyleJudge:
    def __init__(self, model: Any) -> None:
        self._model = model

    @classmethod
    def train(cls, sentences_by_style: Sequence[Sequence[str]]) -> "StyleJudge":
        rows = [
            f"{_LABEL}{style} {sentence}\n"
            for style, sentences in enumerate(sentences_by_style)
            for sentence in sentences
        ]
        # A small corpus has few bigrams, and fastText's default table would take 80 MB to store.
        buckets = min(_MAX_BUCKETS, 10 * sum(row.count(" ") for row in rows))
        return cls(train_fasttext(fasttext.train_supervised, rows, bucket=buckets, **SETTINGS))

    @classmethod
    def load(cls, path: Path) -> "StyleJudge":
        return cls(fasttext.load_model(str(path)))

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        self._model.save_model(str(partial))
        partial.replace(path)

    def probabilities(self, sentences: Sequence[str]) -> Float[np.ndarray, "lines styles"]:
        table = np.zeros((len(sentences), len(self._model.labels)))
        for row, sentence in zip(table, sentences, strict=True):
            for label, probability in zip(*self._model.predict(sentence, k=-1), strict=True):
                row[int(label.removeprefix(_LABEL))] = min(probability, 1.0)
        return table
