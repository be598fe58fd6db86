"""The `sound` score: the chance that a careful writer would send an output as it stands."""

import re
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from stx_jax.checks import soundness
from stx_jax.corpora.corpus import Corpus
from stx_jax.evaluation import overlap
from stx_jax.evaluation.judges.panel import Panel
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.style.scorer import log_odds

_JOINT = re.compile(r"[,;:.!?] |\b(?:and|but)\b", re.IGNORECASE)
_SURE = 8.0  # nats, past which a classifier's odds say no more


class SoundJudge:
    def __init__(self, corpus: Corpus, panel: Panel, outside: OutsideJudges) -> None:
        self._form, self._styles = corpus.form, corpus.styles
        self._panel, self._outside = panel, outside

    def chances(
        self, sources: Sequence[str], outputs: Sequence[str], targets: Sequence[str]
    ) -> Float[np.ndarray, " lines"]:
        """An empty output and a copy have none."""
        signals = self.signals(sources, outputs, targets)
        styles = "known" if "outside_style" in signals else "any"
        coefficients = soundness.shipped(f"sound_{styles}_styles")
        changed = [
            self._words(output) not in ([], self._words(source))
            for source, output in zip(sources, outputs, strict=True)
        ]
        return soundness.answers(coefficients, signals).prod(axis=1) * changed

    def signals(
        self, sources: Sequence[str], outputs: Sequence[str], targets: Sequence[str]
    ) -> soundness.Signals:
        form, outside, panel = self._form, self._outside, self._panel
        before, after = (outside.surprisal(texts, form).T for texts in (sources, outputs))
        growth = np.log(after[1] / before[1]).clip(-1, 1)
        normalised = [list(map(form.normalise, texts)) for texts in (sources, outputs)]
        wanted = np.array([self._styles.index(target) for target in targets])

        signals = {
            "gain": (before[0] / before[1] - after[0] / after[1]).clip(-3, 3),
            "total_gain": ((before[0] - after[0]) / 10).clip(-3, 3),
            "surprisal": (after[0] / after[1] - 5).clip(-3, 3),
            "shorter": np.maximum(-growth, 0),
            "longer": np.maximum(growth, 0),
            "cosine": 4 * (outside.cosines(sources, outputs, form) - 0.7),
            "overlap": 4
            * (overlap.chrf(*([t.lower() for t in x] for x in normalised[::-1])) - 0.6),
            "content": 10 * (panel.content.similarity(*normalised).clip(0.7) - 0.95),
        }
        whole = normalised[1]
        # A text of one clause needs no second look.
        clauses = [parts if len(parts := _clauses(text)) > 1 else [] for text in whole]
        owners = np.repeat(np.arange(len(whole)), list(map(len, clauses)))
        for judge in ("corpus", "outside")[: 1 if outside.label_mismatch(self._styles) else 2]:
            signals[f"{judge}_style"] = self._odds(judge, whole, wanted)
            signals[f"{judge}_source"] = self._odds(judge, normalised[0], wanted)
            worst = signals[f"{judge}_clause"] = signals[f"{judge}_style"].copy()
            if len(owners):
                parts = [clause for of_text in clauses for clause in of_text]
                np.minimum.at(worst, owners, self._odds(judge, parts, wanted[owners]))
        return signals

    def _odds(
        self, judge: str, texts: Sequence[str], styles: Int[np.ndarray, " lines"]
    ) -> Float[np.ndarray, " lines"]:
        """That each text is in its style, from -1 to 1."""
        if judge == "outside":
            logits = self._outside.style_logits(texts, self._styles, self._form)
        else:
            logits = np.log(self._panel.classifier.probabilities(texts) + 1e-6)
        odds = np.stack([log_odds(logits, style) for style in range(len(self._styles))], axis=1)
        return odds[np.arange(len(texts)), styles].clip(-_SURE, _SURE) / _SURE

    def _words(self, text: str) -> list[str]:
        return [word for word in self._form.words(text.lower()) if any(map(str.isalnum, word))]


def _clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _JOINT.split(text) if any(map(str.isalpha, clause))]
