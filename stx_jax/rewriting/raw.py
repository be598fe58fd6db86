"""A method's own single decode, with no guards, checks, ranking, retries or pruning."""

import dataclasses
from collections.abc import Sequence

from stx_jax.contracts import Request
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.results import Result, Rewrite
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.text.edits import Span


class RawRewriter(Rewriter):
    """A result holds `n` draws, each from a seed of its own, and they may be the same."""

    def levels(self, options: Options) -> Sequence[float]:
        if options.weight is None and options.strength is None:
            dial = self.dial
            return [dial.levels[dial.first] if dial.single is None else dial.single]
        return super().levels(options)

    def rewrite(
        self,
        texts: Sequence[str],
        options: Options,
        protected: Sequence[Sequence[Span]] | None = None,
    ) -> list[Result]:
        target = self.styles.index(options.to)
        sources = self.probabilities(texts).argmax(axis=1).tolist()
        if options.source:
            sources = [self.styles.index(options.source)] * len(texts)
        asked = {
            (row, draw): Request(
                text, (), source, target, seed, level, like=options.like or "", raw=True
            )
            for level in self.levels(options)
            for row, (text, source) in enumerate(zip(texts, sources, strict=True))
            if text.strip() and self.method.fits(text)
            for draw, seed in enumerate(range(options.seed, options.seed + options.n))
        }
        draws = [[Rewrite(text, 0.0)] * options.n for text in texts]
        for (row, draw), found in zip(asked, self.generate(list(asked.values())), strict=True):
            if found:
                draws[row][draw] = Rewrite(found[0].text, 0.0, found[0].edits)
        return [self._scored(*line, target) for line in zip(texts, draws, strict=True)]

    def _scored(self, source: str, draws: Sequence[Rewrite], target: int) -> Result:
        chances = self.probabilities([draw.text for draw in draws])
        scored = tuple(
            dataclasses.replace(draw, style_score=chance)
            for draw, chance in zip(draws, chances[:, target].tolist(), strict=True)
        )
        if not draws[0].edits:
            return Result(source, scored, "unchanged")
        return Result(source, scored, "ok" if chances[0].argmax() == target else "missed_style")
