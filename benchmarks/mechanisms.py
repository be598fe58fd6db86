"""Measures on dev what a style code or a style embedding does by itself."""

import dataclasses
import functools
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from stx_jax.api import curves
from stx_jax.corpora.corpus import Corpus
from stx_jax.evaluation.judges.panel import Panel
from stx_jax.evaluation.report.pca import project
from stx_jax.evaluation.scoring import Scorer
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.rewriter import Rewriter

DRAWS = 5
_EXAMPLES = 8  # for --like, of each style
_TELLING = 2.0  # nats of evidence of an example's style word
_HEAVIEST, _BISECTIONS = 256.0, 4
_UNSURE = 0.99  # above this, the judge has no room to be surer


class Dev:
    """`lines` sentences of each style, from all over dev."""

    def __init__(self, corpus: Corpus, lines: int) -> None:
        spread = {style: x[:: max(1, len(x) // lines)] for style, x in corpus.dev.items()}
        self.corpus = corpus
        self.scorer = Scorer(dataclasses.replace(corpus, dev=spread), "dev", limit=lines)

    def rewritten(
        self, rewriter: Rewriter, source: str, to: str, **options: Any
    ) -> list[list[str]]:
        results = rewriter.rewrite(
            self.scorer.sources[source], Options(to, source, every_line=True, **options)
        )
        return [[rewrite.text for rewrite in result.rewrites] for result in results]

    def scores(self, *rewriters: Rewriter, **options: Any) -> dict[str, Any]:
        """With several rewriters, each draw is by one of them at random."""
        choose, outputs = random.Random(0).choice, {}
        for direction in self.corpus.directions:
            each = [self.rewritten(rewriter, *direction, **options) for rewriter in rewriters]
            outputs[direction] = [
                list(map(choose, zip(*line, strict=True))) for line in zip(*each, strict=True)
            ]
        scores = self.scorer.score(outputs)
        scores["worse_direction"] = min(d["accuracy"] for d in scores["directions"].values())
        return {name: value for name, value in scores.items() if isinstance(value, float)}

    def weights_for(self, raw: Rewriter, accuracies: Sequence[float]) -> list[float]:
        """The least `w` for each accuracy or, where none reaches it, the best of those tried."""
        accuracy = functools.cache(lambda w: self.scores(raw, weight=w)["accuracy"])
        doubled = [2.0**power for power in range(int(np.log2(_HEAVIEST)) + 1)]
        found = []
        for wanted in accuracies:
            high = next((w for w in doubled if accuracy(w) >= wanted), None)
            if high is None:
                found.append(max(doubled, key=accuracy))
                continue
            low = high / 2
            for _ in range(_BISECTIONS):
                middle = (low + high) / 2
                low, high = (low, middle) if accuracy(middle) >= wanted else (middle, high)
            found.append(high)
        return found

    def liked_words(self, raw: Rewriter) -> dict[str, float]:
        """How many rewrites in 100 have an example's style word, with its code and a random one."""
        counts = []
        for source, target in self.corpus.directions:
            drawn = self.rewritten(raw, source, target)
            for word, example in self._examples(raw, target).items():
                liked = self.rewritten(raw, source, target, like=example)
                counts += [
                    [word in raw.guards.vocabulary.read(line[0]) for line in pair]
                    for pair in zip(liked, drawn, strict=True)
                ]
        with_example, at_random = 100 * np.mean(counts, axis=0)
        return {"with_example": float(with_example), "at_random": float(at_random)}

    def _examples(self, raw: Rewriter, style: str) -> dict[int, str]:
        """The first dev sentences that have one telling word each, by that word."""
        vocabulary = raw.guards.vocabulary
        examples: dict[int, str] = {}
        for line in self.corpus.dev[style]:
            words = vocabulary.read(line)
            evidence = vocabulary.evidence[raw.styles.index(style), words]
            is_in_style = raw.scorer.logits([line]).argmax() == raw.styles.index(style)
            if is_in_style and (evidence >= _TELLING).sum() == 1:
                examples.setdefault(int(words[evidence.argmax()]), line)
        return dict(list(examples.items())[:_EXAMPLES])

    def intensified(self, rewriter: Rewriter, **options: Any) -> dict[str, Any]:
        """Of the sentences that the judge is unsure of, the percent that gain and that lose."""
        judge, form = Panel(self.corpus).classifier, self.corpus.form
        gains, changed = [], []
        for index, style in enumerate(self.corpus.styles):
            sources = self.scorer.sources[style]
            outputs = [line[0] for line in self.rewritten(rewriter, style, style, **options)]
            before, after = (
                judge.probabilities(list(map(form.normalise, lines)))[:, index]
                for lines in (sources, outputs)
            )
            gains += (after - before)[before < _UNSURE].tolist()
            changed += [pair for pair in zip(sources, outputs, strict=True) if pair[0] != pair[1]]
        surer, less_sure = (100 * float(np.mean(sign * np.array(gains) > 0)) for sign in (1, -1))
        return {
            "surer": surer,
            "less_sure": less_sure,
            "lines": len(gains),
            "examples": changed[::8],
        }

    def crossings(self, rewriter: Rewriter) -> list[float]:
        """In the plane of Figure 3, the percent nearer the other style's start, by strength."""
        latents = curves.latents(rewriter, self.scorer, self.corpus.directions)
        points, styles = project(latents), np.array(latents[0].styles)
        centres = np.stack([points[0][styles == s].mean(axis=0) for s in self.corpus.styles])
        nearest = [np.linalg.norm(p[:, None] - centres, axis=-1).argmin(axis=1) for p in points]
        return [100 * float(np.mean(np.array(self.corpus.styles)[n] != styles)) for n in nearest]
