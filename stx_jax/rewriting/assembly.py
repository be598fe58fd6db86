"""Puts an input's rewrites together from those of its sentences."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from stx_jax.checks.protocol import OFF_STYLE, Tier
from stx_jax.contracts import Request
from stx_jax.rewriting.ranking import Scored
from stx_jax.rewriting.results import Result, Rewrite, Sentence, Status
from stx_jax.text.edits import Edit, apply_edits
from stx_jax.text.views import View, reading_view


@dataclasses.dataclass
class Plan:
    """What is asked for one input, and how it stands if nothing comes of that."""

    source: str
    status: Status
    style_score: float | None = 0.0
    glossary: Sequence[Edit] = ()
    is_in_style: bool = False
    flags: tuple[str, ...] = ()
    # These two go by the offsets of the text as it is read, with the glossary applied.
    requests: dict[int, Request] = dataclasses.field(default_factory=dict)
    sentences: list[Sentence] = dataclasses.field(default_factory=list)  # each as if left alone

    def source_edits(self, edits: Iterable[Edit]) -> tuple[Edit, ...]:
        """The glossary's, and these, which were made to the text as it is read."""
        view = reading_view(self.source)
        merged = [e for e in self.glossary if view.text[e.start : e.end] != e.replacement]
        merged += map(View(view.text, self.glossary).source_edit, edits)
        return tuple(map(view.source_edit, sorted(merged, key=lambda e: (e.start, e.end))))

    def source_sentences(self, parts: Mapping[int, Scored]) -> tuple[Sentence, ...]:
        view = reading_view(self.source)
        glossed, fixed, found = View(view.text, self.glossary), self.source_edits(()), []
        for sentence in self.sentences:
            whole = view.source_edit(glossed.source_edit(Edit(sentence.start, sentence.end, "")))
            edits = [e for e in fixed if whole.start <= e.start and e.end <= whole.end]
            if part := parts.get(sentence.start):
                made = self.source_edits(e.shifted(sentence.start) for e in part.candidate.edits)
                edits = [edit for edit in made if edit in edits or edit not in fixed]
                confidence = part.measures.get("confidence", sentence.confidence)
                flags = part.flags if part.candidate.edits else (*part.flags, OFF_STYLE)
                sentence = dataclasses.replace(sentence, confidence=confidence, flags=flags)
            start = min([whole.start, *(edit.start for edit in edits)])
            end = max([whole.end, *(edit.end for edit in edits)])
            text = apply_edits(self.source[start:end], (edit.shifted(-start) for edit in edits))
            found.append(dataclasses.replace(sentence, start=start, end=end, text=text))
        return tuple(found)


def assemble(plan: Plan, ranked: Sequence[Sequence[Scored]]) -> Result:
    """Each rewrite is as good as its worst sentence, be that one that was left in its old style."""
    found = {at: choices for at, choices in zip(plan.requests, ranked, strict=True) if choices}
    changed = [at for at, choices in found.items() if choices[0].candidate.edits]
    rewrites: dict[str, Rewrite] = {}
    for rank in range(max(map(len, found.values()), default=1)):
        parts = {at: choices[rank % len(choices)] for at, choices in found.items()}
        made = (edit.shifted(at) for at in changed for edit in parts[at].candidate.edits)
        edits, sentences = plan.source_edits(made), plan.source_sentences(parts)
        flags = (*plan.flags, *(flag for part in parts.values() for flag in part.flags))
        scores = [parts[at].measures.get("style_score") for at in changed] or [plan.style_score]
        confidence = _least(sentence.confidence for sentence in sentences) if changed else None
        text, flags = apply_edits(plan.source, edits), tuple(dict.fromkeys(flags))
        rewrites.setdefault(
            text, Rewrite(text, _least(scores), edits, confidence, flags, sentences)
        )
    status = plan.status
    if changed:
        missed = any(not choices or choices[0].tier >= Tier.MISSED for choices in ranked)
        status = "missed_style" if missed else "ok"
    elif edits:
        status = "ok" if plan.is_in_style else "missed_style"
    return Result(plan.source, tuple(rewrites.values()), status)


def _least(values: Iterable[float | None]) -> float | None:
    return min((value for value in values if value is not None), default=None)
