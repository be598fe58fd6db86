"""Scores any system's outputs on one split of a corpus."""

import hashlib
import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import sacrebleu

from stx_jax.checks import soundness
from stx_jax.corpora.corpus import Corpus, Direction
from stx_jax.errors import UsageError, unknown
from stx_jax.evaluation import overlap
from stx_jax.evaluation.bootstrap import Measure
from stx_jax.evaluation.judges.panel import PROTOCOL
from stx_jax.evaluation.measures import Protocol
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.split import Outputs, References, Split
from stx_jax.evaluation.summary import Measured, Scores, paired_test, summarise

Table = dict[str, Any]


class Scorer:
    """`limit` keeps only the first lines of each style; `sources` holds those that are scored."""

    def __init__(
        self,
        corpus: Corpus,
        split: Literal["test", "dev"] = "test",
        outside: OutsideJudges | None = None,
        limit: int | None = None,
    ) -> None:
        self._corpus, self._outside = corpus, outside
        self._split = Split(corpus, split, limit)
        self._protocol = Protocol(corpus, outside)
        self.sources = self._split.sources

    def score(self, outputs: Outputs) -> Scores:
        """One system's scores, ready for JSON."""
        return summarise([self._measure(self._split.checked(outputs))])

    def by_line(self, outputs: Outputs) -> list[dict[str, float]]:
        """Each line's accuracy and, by outside judges, its accuracy and `sound`, from 0 to 1."""
        measures = self._measure(self._split.checked(outputs)).measures
        names = [name for name in ("accuracy", "outside_accuracy", "sound") if name in measures]
        rows = np.column_stack([measures[name].rows[:, 0] for name in names])
        return [dict(zip(names, row, strict=True)) for row in rows.tolist()]

    def quick(
        self, sources: Sequence[str], outputs: Sequence[str], targets: Sequence[str]
    ) -> dict[str, float]:
        """Accuracy, self-BLEU and content of any lines, each with its target style's name."""
        if not len(sources) == len(outputs) == len(targets) > 0:
            raise UsageError(
                f"Got {len(sources)} sources, {len(outputs)} outputs and {len(targets)} targets. "
                "Give one output and one target for each source."
            )
        measures = self._protocol.transfer(sources, outputs, targets)
        return {name: measure.value() or 0.0 for name, measure in measures.items()}

    def table(
        self,
        systems: Mapping[str, Outputs | Sequence[Outputs]],
        compare: Sequence[tuple[str, str]] = (),
    ) -> Table:
        """Systems beside `copy` and `human`, with a paired test for each pair in `compare`.

        A list of outputs is one system run with several seeds.
        """
        checked, directions = self._split.checked_systems(systems)
        human = self._split.human(directions)
        names = list(dict.fromkeys(["copy", *(["human"] if human else []), *checked]))
        for name in {name for pair in compare for name in pair}.difference(names):
            raise unknown("system", name, names)
        runs = {name: list(map(self._measure, seeds)) for name, seeds in checked.items()}
        if "copy" not in runs:
            runs["copy"] = [self._measure(self._split.copy(directions))]
        if human and "human" not in runs:
            runs["human"] = [_pooled([self._measure(*turn) for turn in human])]
        scores = {name: summarise(runs[name]) for name in names}
        if human and "human" not in checked:
            alone = any(len(self._split.references[direction]) == 1 for direction in directions)
            scores["human"]["bleu_against_itself"] = alone
        return {
            "signature": self.signature(directions),
            "systems": scores,
            "comparisons": [
                {"first": first, "second": second, "scores": paired_test(runs[first], runs[second])}
                for first, second in compare
            ],
            "judge": self._protocol.panel.verdict,
            "warnings": self._warnings(scores, directions),
        }

    def signature(self, directions: Sequence[Direction] | None = None) -> str:
        """Scores compare only where this is equal."""
        directions = directions or self._corpus.directions
        form, split = self._corpus.form, self._split
        scored = [[d, split.sources[d[0]], split.references.get(d)] for d in directions]
        parts = {
            "stx": PROTOCOL,
            "train": self._corpus.fingerprint[:8],
            split.name: hashlib.sha256(json.dumps(scored).encode()).hexdigest()[:8],
            "lines": sum(len(split.sources[source]) for source, _ in directions),
            "refs": max(len(split.references.get(direction, ())) for direction in directions),
            "case": "lower" if form.lowercase else "mixed",
            "tok": "char" if form.unspaced else "none" if form.tokenised else "13a",
            "sacrebleu": sacrebleu.__version__,
        }
        if self._outside:
            parts["outside"] = f"{self._outside.classifier},{self._outside.language_model}"
            parts["embedder"] = self._outside.embedder
            parts["sound"] = hashlib.sha256(soundness.SHIPPED.read_text().encode()).hexdigest()[:8]
        return "|".join(f"{key}:{value}" for key, value in parts.items())

    def _measure(self, outputs: Outputs, references: References | None = None) -> Measured:
        references = self._split.references if references is None else references
        sources = [line for source, _ in outputs for line in self.sources[source]]
        targets = [target for (_, target), lines in outputs.items() for _ in lines]
        rewrites = [line for lines in outputs.values() for line in lines]
        best = [line[0] for line in rewrites]
        bounds = itertools.pairwise(itertools.accumulate(map(len, outputs.values()), initial=0))
        spans = {direction: slice(*span) for direction, span in zip(outputs, bounds, strict=True)}

        measures = self._protocol.best_rewrite(sources, best, targets)
        rows = [
            overlap.bleu_rows(best[span], references.get(direction, ()), self._corpus.form)
            for direction, span in spans.items()
        ]
        measures["bleu"] = overlap.bleu(np.concatenate(rows))
        if any(len(line) > 1 for line in rewrites):
            measures |= self._protocol.all_rewrites(sources, rewrites, targets)
        return Measured(measures, spans, empty=sum(not output.strip() for output in best))

    def _warnings(self, scores: Mapping[str, Scores], directions: Sequence[Direction]) -> list[str]:
        warnings = [self._protocol.panel.verdict["warning"]]
        if self._outside:
            warnings.append(self._outside.label_mismatch(self._corpus.styles))
            warnings.append(self._outside.embedder_failure)
        if 0 < sum(d in self._split.references for d in directions) < len(directions):
            warnings.append(
                "Some directions lack references: BLEU skips them, and human is absent."
            )
        if 0 < (scores["copy"]["self_bleu"] or 0) < 100:
            warnings.append("The row named copy is not a copy of the sources.")
        warnings += [
            f"Empty outputs of {name}, counted as failures: {row['empty']}."
            for name, row in scores.items()
            if row["empty"]
        ]
        return list(filter(None, warnings))


def _pooled(turns: Sequence[Measured]) -> Measured:
    """Several outputs for each line as one system, by adding up their statistics."""
    measures = {
        name: Measure(np.sum([turn.measures[name].rows for turn in turns], axis=0), measure.reduce)
        for name, measure in turns[0].measures.items()
    }
    return Measured(measures, turns[0].spans, sum(turn.empty for turn in turns))
