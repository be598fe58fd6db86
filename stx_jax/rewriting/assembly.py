"""Puts an input's rewrites together from those of its sentences."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from stx_jax.checks.protocol import Tier
from stx_jax.contracts import Request
from stx_jax.rewriting.ranking import Scored
from stx_jax.rewriting.results import Result, Rewrite, Status
from stx_jax.text.edits import Edit, apply_edits
from stx_jax.text.views import View, reading_view


@dataclasses.dataclass
class Plan:
    """What is asked for one input, and how it stands if nothing comes of that."""

    source: str
    status: Status
    style_score: float = 0.0
    glossary: Sequence[Edit] = ()
    is_in_style: bool = False
    flags: tuple[str, ...] = ()
    requests: dict[int, Request] = dataclasses.field(default_factory=dict)  # by their offsets

    def source_edits(self, edits: Iterable[Edit]) -> tuple[Edit, ...]:
        """The glossary's, and these, which were made to the text as it is read."""
        view = reading_view(self.source)
        merged = [e for e in self.glossary if view.text[e.start : e.end] != e.replacement]
        merged += map(View(view.text, self.glossary).source_edit, edits)
        return tuple(map(view.source_edit, sorted(merged, key=lambda e: (e.start, e.end))))


def assemble(plan: Plan, ranked: Sequence[Sequence[Scored]]) -> Result:
    """Each rewrite is as good as its worst sentence."""
    changed = {
        offset: choices for offset, choices in zip(plan.requests, ranked, strict=True) if choices
    }
    if not changed:
        edits = plan.source_edits(())
        text = apply_edits(plan.source, edits)
        status: Status = plan.status if not edits else "ok" if plan.is_in_style else "missed_style"
        return Result(
            plan.source, (Rewrite(text, plan.style_score, edits, None, plan.flags),), status
        )
    rewrites: dict[str, Rewrite] = {}
    for rank in range(max(map(len, ranked))):
        parts = {offset: choices[rank % len(choices)] for offset, choices in changed.items()}
        made = (e.shifted(at) for at, part in parts.items() for e in part.candidate.edits)
        edits = plan.source_edits(made)
        flags = tuple(dict.fromkeys(flag for part in parts.values() for flag in part.flags))
        measured = [part.measures for part in parts.values()]
        worst: dict[str, Any] = {
            name: min(measures[name] for measures in measured) for name in measured[0]
        }
        text = apply_edits(plan.source, edits)
        rewrites.setdefault(text, Rewrite(text, edits=edits, flags=flags, **worst))
    missed = any(not choices or choices[0].tier == Tier.MISSED for choices in ranked)
    return Result(plan.source, tuple(rewrites.values()), "missed_style" if missed else "ok")
