"""Which sentences of an input a writer is asked for, and what it may not touch in them."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from stx_jax.checks.protocol import NO_STYLE, OFF_STYLE
from stx_jax.methods.protocol import Writer
from stx_jax.rewriting.assembly import Plan
from stx_jax.rewriting.glossary import glossary_edits
from stx_jax.rewriting.guards import Guards
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.results import Sentence
from stx_jax.style.scorer import StyleScorer
from stx_jax.text.edits import Edit, Span
from stx_jax.text.protection import links, occurrences, placeholders
from stx_jax.text.structure import prose_sentences, with_scraps_joined
from stx_jax.text.views import View, reading_view

MAX_CHARACTERS = 10_000  # in one input
UNKNOWN_LANGUAGE = "not in the language of the corpus"


class _Read(NamedTuple):
    """An input with its glossary applied."""

    source: str
    text: str
    glossary: Sequence[Edit]
    kept: Sequence[Span]
    sentences: dict[int, str]  # by their offsets; those in another language are left out
    sentence_count: int


@dataclasses.dataclass(frozen=True)
class Planner:
    writer: Writer
    guards: Guards
    scorer: StyleScorer | None
    has_critic: bool

    def __call__(
        self, texts: Sequence[str], protected: Sequence[Sequence[Span]], options: Options
    ) -> list[Plan]:
        """All styles are scored at once, since a scorer may be a network."""
        inputs = [self._read(*each, options) for each in zip(texts, protected, strict=True)]
        read = [each for each in inputs if isinstance(each, _Read)]
        asked = list(
            dict.fromkeys(t for each in read for t in (each.text, *each.sentences.values()))
        )
        chances = {}
        if self.scorer and asked:
            chances = dict(zip(asked, self.scorer.probabilities(asked), strict=True))
        return [self._plan(x, chances, options) if isinstance(x, _Read) else x for x in inputs]

    def sentences(self, source: str) -> list[Span]:
        """Where they lie in the text as it was written."""
        view = reading_view(source)
        wholes = (view.source_edit(Edit(*span, "")) for span in self._spans(view.text))
        return [(whole.start, whole.end) for whole in wholes]

    def _spans(self, text: str) -> list[Span]:
        spans = prose_sentences(text)
        return with_scraps_joined(text, spans) if self.writer.rewords else spans

    def _read(self, source: str, protected: Sequence[Span], options: Options) -> _Read | Plan:
        if len(source) > MAX_CHARACTERS:
            return Plan(source, "too_long" if source.strip() else "empty")
        view = reading_view(source)
        if not (text := view.text).strip():
            return Plan(source, "empty")
        untouchable = [*map(view.span, protected), *placeholders(text), *links(text)]
        fixed = glossary_edits(
            text, options.glossary, untouchable + occurrences(text, options.keep)
        )
        glossed = View(text, fixed)
        text, kept = glossed.text, [*map(glossed.span, untouchable), *glossed.written]
        spans = self._spans(text)
        known = {a: text[a:b] for a, b in spans if not self.guards.is_foreign(text[a:b])}
        return _Read(source, text, fixed, kept, known, len(spans))

    def _plan(
        self, read: _Read, chances: Mapping[str, Float[np.ndarray, " styles"]], options: Options
    ) -> Plan:
        target, is_named = self.writer.styles.index(options.to), options.source is not None
        score = float(chances[read.text][target]) if chances else None
        if not all(map(self.writer.fits, read.sentences.values())):
            return Plan(read.source, "too_long", score)
        is_there = self._style(chances.get(read.text), options.to) == options.to
        plan = Plan(read.source, "unchanged", score, read.glossary, is_there)
        texts = [options.before, *read.sentences.values(), options.after]
        for (start, text), before, after in zip(
            read.sentences.items(), texts, texts[2:], strict=False
        ):
            own, end = chances.get(text), start + len(text)
            style = options.source or self._style(own, options.to)
            inside = [(a - start, b - start) for a, b in read.kept if start <= b and a <= end]
            inside += self.guards.protected(text, options.keep) + self.writer.unwritable(text)
            request = options.request(text, inside, style)
            is_wanted = is_named or style != options.to
            insists = options.every_line and read.sentence_count == 1
            confidence, flags = None, tuple[str, ...]()
            if insists or (is_wanted and self.guards.has_style(request, own, is_named)):
                plan.requests[start] = dataclasses.replace(
                    request, before=before, after=after, runs_on=read.text.endswith(", ", 0, start)
                )
                confidence, flags = 0.0, (OFF_STYLE,)
            elif is_wanted:
                flags = (NO_STYLE,)
            elif own is not None and self.writer.rewords:  # to a corpus, it may just be neutral
                confidence = round(float(own[target]), 4)
            confidence = confidence if self.has_critic else None
            plan.sentences.append(Sentence(start, end, text, confidence, flags))
        if not plan.requests and is_there and read.sentences and not is_named:
            plan.status = "already_in_style"
        elif not plan.requests:
            plan.flags = (
                NO_STYLE if read.sentences or not read.sentence_count else UNKNOWN_LANGUAGE,
            )
        return plan

    def _style(self, chances: Float[np.ndarray, " styles"] | None, wanted: str) -> str:
        """With no scorer, a text is taken to be in the first style that is not the wanted one."""
        styles = self.writer.styles
        if chances is None:
            return next(style for style in styles if style != wanted)
        return wanted if chances[styles.index(wanted)] > 0.5 else styles[chances.argmax()]
