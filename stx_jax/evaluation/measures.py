"""The protocol: what each score counts on each line."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool

from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import unknown
from stx_jax.evaluation import overlap
from stx_jax.evaluation.bootstrap import Measure, percentage, perplexity
from stx_jax.evaluation.judges.panel import Panel
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.sound import SoundJudge


class Protocol:
    """Takes raw text throughout, and gives one row of statistics per source line."""

    def __init__(self, corpus: Corpus, outside: OutsideJudges | None = None) -> None:
        self.panel = Panel(corpus)
        self._form, self._styles, self._outside = corpus.form, corpus.styles, outside
        self.sound = SoundJudge(corpus, self.panel, outside) if outside else None

    def transfer(
        self, sources: Sequence[str], outputs: Sequence[str], targets: Sequence[str]
    ) -> dict[str, Measure]:
        """Whether the style moved and the content stayed."""
        similarity = self.panel.content.similarity(self.normalise(sources), self.normalise(outputs))
        return {
            "accuracy": percentage(self._on_style(outputs, targets)),
            "self_bleu": overlap.bleu(overlap.bleu_rows(outputs, [sources], self._form)),
            "content": percentage(similarity),
        }

    def best_rewrite(
        self, sources: Sequence[str], outputs: Sequence[str], targets: Sequence[str]
    ) -> dict[str, Measure]:
        """Every score of one output per line that needs no references."""
        measures = self.transfer(sources, outputs, targets)
        normalised = self.normalise(outputs)
        surprisal = self.panel.language_model.surprisal(normalised)
        fluent = np.exp(surprisal[:, 0] / surprisal[:, 1]) <= self.panel.fluent_perplexity
        kept = overlap.chrf(normalised, self.normalise(sources))
        measures["perplexity"] = perplexity(surprisal)
        measures["joint"] = percentage(measures["accuracy"].rows[:, 0] * kept * fluent)
        return measures | self._outside_measures(sources, outputs, targets)

    def all_rewrites(
        self, sources: Sequence[str], rewrites: Sequence[Sequence[str]], targets: Sequence[str]
    ) -> dict[str, Measure]:
        """The scores of several outputs per line."""
        counts = np.array([len(line) for line in rewrites])
        starts = np.cumsum(counts) - counts
        lines = [index for index, line in enumerate(rewrites) for _ in line]
        outputs = [output for line in rewrites for output in line]
        on_style = self._on_style(outputs, [targets[line] for line in lines])
        kept = overlap.bleu_rows(outputs, [[sources[line] for line in lines]], self._form)
        return overlap.diversity_measures(rewrites, self._form) | {
            "share_on_style": percentage(np.add.reduceat(on_style.astype(int), starts), counts),
            "self_bleu_all": overlap.bleu(np.add.reduceat(kept, starts)),
        }

    def normalise(self, texts: Sequence[str]) -> list[str]:
        return [self._form.normalise(text) for text in texts]

    def _on_style(
        self, outputs: Sequence[str], targets: Sequence[str]
    ) -> Bool[np.ndarray, " lines"]:
        for target in set(targets).difference(self._styles):
            raise unknown("style", target, self._styles)
        judged = self.panel.classifier.probabilities(self.normalise(outputs)).argmax(axis=1)
        return _reached([self._styles[index] for index in judged], outputs, targets)

    def _outside_measures(
        self, sources: Sequence[str], outputs: Sequence[str], targets: Sequence[str]
    ) -> dict[str, Measure]:
        if self._outside is None or self.sound is None:
            return {}
        measures = {}
        if self._outside.embedder_failure is None:
            measures["sound"] = percentage(self.sound.chances(sources, outputs, targets))
        if self._outside.label_mismatch(self._styles) is None:
            judged = self._outside.styles_of(outputs, self._styles, self._form)
            measures["outside_accuracy"] = percentage(_reached(judged, outputs, targets))
        measures["outside_perplexity"] = perplexity(self._outside.surprisal(outputs, self._form))
        return measures


def _reached(
    judged: Sequence[str | None], outputs: Sequence[str], targets: Sequence[str]
) -> Bool[np.ndarray, " lines"]:
    # A classifier names some style even for an empty output, which is a failure all the same.
    return np.array(
        [
            style == target and bool(output.strip())
            for style, output, target in zip(judged, outputs, targets, strict=True)
        ]
    )
