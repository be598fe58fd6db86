"""Pretrained judges that never saw the corpus, and that no method or critic ranks with."""

import functools
import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from stx_jax import storage
from stx_jax.errors import UsageError
from stx_jax.evaluation.judges.panel import PROTOCOL
from stx_jax.text.prose import as_prose
from stx_jax.text.words import TextForm

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
LANGUAGE_MODEL = "distilbert/distilgpt2"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


class OutsideJudges:
    """Each is a Hugging Face name or a folder. Results are cached by a hash of the texts."""

    def __init__(
        self,
        classifier: str = CLASSIFIER,
        language_model: str = LANGUAGE_MODEL,
        embedder: str = EMBEDDER,
    ) -> None:
        self.classifier, self.language_model, self.embedder = classifier, language_model, embedder
        self._network = functools.cache(_load_network)

    @functools.cached_property
    def embedder_failure(self) -> str | None:
        """Why there is no `sound`. The other scores do without the embedder."""
        try:
            self.cosines([""], [""], TextForm())
        except UsageError as error:
            return f"Sound is left out. {error}"
        return None

    def label_mismatch(self, styles: Sequence[str]) -> str | None:
        """Why the classifier cannot judge these styles, or None if it can."""
        if {style.casefold() for style in styles} <= {label.casefold() for label in self._labels}:
            return None
        return (
            f"Outside accuracy is left out: {self.classifier} knows {', '.join(self._labels)}, "
            f"not {', '.join(styles)}. Name a classifier whose labels are the styles."
        )

    def styles_of(
        self, texts: Sequence[str], styles: Sequence[str], form: TextForm
    ) -> list[str | None]:
        """The style of each text, or None where the label is not one of `styles`."""
        indices = self._logits(texts, form).argmax(axis=1)
        by_label = {style.casefold(): style for style in styles}
        return [by_label.get(self._labels[index].casefold()) for index in indices]

    def style_logits(
        self, texts: Sequence[str], styles: Sequence[str], form: TextForm
    ) -> Float[np.ndarray, "lines styles"]:
        labels = [label.casefold() for label in self._labels]
        return self._logits(texts, form)[:, [labels.index(style.casefold()) for style in styles]]

    def cosines(
        self, sources: Sequence[str], texts: Sequence[str], form: TextForm
    ) -> Float[np.ndarray, " lines"]:
        """Between the embeddings of each source and its text."""
        pairs = [
            (as_prose(a, form), as_prose(b, form)) for a, b in zip(sources, texts, strict=True)
        ]
        return self._each("cosines", self.embedder, pairs)

    def surprisal(self, texts: Sequence[str], form: TextForm) -> Float[np.ndarray, "lines 2"]:
        """Each text's negative log-probability and its number of tokens."""
        return self._each("surprisal", self.language_model, [as_prose(t, form) for t in texts])

    def _logits(self, texts: Sequence[str], form: TextForm) -> Float[np.ndarray, "lines labels"]:
        texts = [form.normalise(text) if form.tokenised else text for text in texts]
        return self._each("logits", self.classifier, texts)

    @functools.cached_property
    def _labels(self) -> list[str]:
        def read() -> list[str]:
            config = self._network(self.classifier, "logits").config
            named = config.get("id2label", {"0": "LABEL_0", "1": "LABEL_1"})
            return [named[key] for key in sorted(named, key=int)]

        return _cached("labels", self.classifier, [], read)

    def _each(self, task: str, model: str, texts: Sequence[Any]) -> np.ndarray:
        """A result for each text, with repeats computed once."""
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        results = _cached(
            task, model, list(rows), lambda: getattr(self._network(model, task), task)(list(rows))
        )
        return np.array(results)[[rows[text] for text in texts]]


def _load_network(name: str, task: str) -> Any:
    from stx_jax.evaluation.judges.pretrained import load_network  # only now, as it needs JAX

    return load_network(name, task)


def _cached(kind: str, model: str, texts: Sequence[Any], compute: Callable[[], Any]) -> Any:
    # A model in a folder may be trained again under the same name.
    files = sorted(Path(model).iterdir()) if Path(model).is_dir() else []
    stamps = [(str(file.absolute()), file.stat().st_mtime_ns) for file in files]
    key = hashlib.sha256(json.dumps([PROTOCOL, model, stamps, texts]).encode()).hexdigest()
    path = storage.cache_directory("outside") / f"{kind}-{key[:24]}.json"
    try:
        return storage.read_json(path)
    except (OSError, ValueError):
        result = compute()
    storage.write_json(path, result)
    return result
