"""A method's own single decode: the same search, with no guards and no checks."""

import dataclasses
from collections.abc import Sequence

from stx_jax.contracts import Candidate, Request
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.results import Result, Rewrite
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.rewriting.search import Search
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
        self.check(options)
        guessed = [options.source or ""] * len(texts)
        if not options.source:
            guessed = [self.styles[style] for style in self.scorer.logits(texts).argmax(axis=1)]
        seeds, like = range(options.seed, options.seed + options.n), options.like or ""
        requests = {
            (row, seed): Request(text, (), guessed[row], options.to, seed, like=like, raw=True)
            for row, text in enumerate(texts)
            if text.strip() and self.writer.fits(text)
            for seed in seeds
        }
        unranked = dataclasses.replace(self.config, rank=False)
        search = Search(self.generate, [], None, unranked, self.form)
        found = zip(requests, search(list(requests.values()), self.levels(options)), strict=True)
        drawn = {key: best[0].candidate for key, best in found if best}
        return [
            self._scored(text, [drawn.get((row, s), Candidate(text)) for s in seeds], options.to)
            for row, text in enumerate(texts)
        ]

    def _scored(self, source: str, draws: Sequence[Candidate], to: str) -> Result:
        chances, target = self.scorer.probabilities([d.text for d in draws]), self.styles.index(to)
        scored = tuple(
            Rewrite(draw.text, chance, draw.edits)
            for draw, chance in zip(draws, chances[:, target].tolist(), strict=True)
        )
        if not draws[0].edits:
            return Result(source, scored, "unchanged")
        return Result(source, scored, "ok" if chances[0].argmax() == target else "missed_style")
