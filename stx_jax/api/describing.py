"""A model from a description: an instructed base at once, or its student with time to spend."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any

from etils import epath

from stx_jax.api import teaching
from stx_jax.api.claims import claimed
from stx_jax.backbones.base import Base
from stx_jax.backbones.chat import Chat
from stx_jax.backbones.hub import PIN, Pretrained
from stx_jax.corpora.cleaning import Skipped
from stx_jax.corpora.own_text import Source, gather, style_files
from stx_jax.corpora.pairs import read_pairs
from stx_jax.errors import UsageError, option
from stx_jax.methods.pretrained.memory import check_prompting_memory
from stx_jax.methods.prompted.opinions import OPINIONS
from stx_jax.methods.prompted.prompts import BRIEF, Brief
from stx_jax.methods.settings import freeze, with_fields
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Prepared, Trained, prepared_files, trained_files
from stx_jax.run.model_folder import save_files
from stx_jax.text.sentences import valid_unicode
from stx_jax.text.style_names import check_style_names, fold

_log = logging.getLogger(__name__)
ORIGINAL = "original"  # the style of the user's text, where nothing names it
_LONGEST_DESCRIPTION = 1000


@dataclasses.dataclass(frozen=True)
class Described:
    descriptions: Mapping[str, str]
    text: epath.PathLike | None = None  # sentences in any style, for the teacher to rewrite
    teacher: epath.PathLike | None = None


def train_described(
    described: Described,
    source: Source,
    workdir: epath.PathLike,
    minutes: float,
    overrides: Mapping[str, Any],
    started: float,
    base: epath.PathLike | None,
) -> None:
    _check(described, source, minutes, base)
    skipped, directory, fields = Skipped(), RunDirectory(workdir), dict(overrides)
    brief, texts = _read(described, source, skipped)
    for reason, count in (+skipped).items():
        _log.warning("Skipped %s: %s.", f"{count:,}", reason)
    styles = [s for s in dict.fromkeys([*brief.pairs, *texts]) if s not in brief.descriptions]
    styles = [*(styles or [ORIGINAL] * (len(brief.descriptions) < 2)), *brief.descriptions]
    check_style_names(styles)
    says_the_same = OPINIONS.keys().isdisjoint(map(fold, brief.descriptions))
    fields.setdefault("rewrite.entailment", says_the_same)
    if minutes:
        student = teaching.Student.of(fields | ({"model.base": str(base)} if base else {}))
        fields = {"rewrite.entailment": student.settings.rewrite.entailment}
    fields.pop("seed", None)
    if name := described.teacher or (None if minutes else base):
        fields["model.base"] = str(name)
    settings = with_fields(freeze({"method": "prompted"}), fields)
    check_prompting_memory(settings.model.base, "teacher" if minutes else "base")
    Chat(instructed := Base(Pretrained(settings.model.base)))  # refuses one with no template
    tables = {PIN: instructed.files.pin.to_bytes(), BRIEF: brief.to_bytes()}
    teacher = Prepared(settings.to_dict(), tuple(styles), tables)
    inputs = [dataclasses.asdict(brief), texts, instructed.files.pin.sha256]
    with claimed(directory, student.config if minutes else teacher.config, inputs) as claim:
        model = teacher, Trained()
        if minutes:
            model = teaching.teach(teacher, student, texts, claim, minutes, started)
        save_files(directory.model, prepared_files(model[0]) | trained_files(model[1]))


def _check(described: Described, source: Source, minutes: float, base: object) -> None:
    describe, text = option("describe"), option("text")
    for style, description in described.descriptions.items():
        if not isinstance(description, str) or not description.strip():
            raise UsageError(
                f"The description of {style!r} is empty. Say how it reads, as in "
                '"Short words, no jargon".'
            )
        if len(description) > _LONGEST_DESCRIPTION:
            raise UsageError(
                f"The description of {style!r} has over {_LONGEST_DESCRIPTION:,} characters. "
                f"Shorten it, and show the rest by {option('pairs')}."
            )
    if source.aligned:
        raise UsageError(f"With {describe}, give parallel text as {option('pairs')}.")
    if minutes and not (described.text or source.has_styles):
        raise UsageError(
            f"A student learns from your sentences. Give them as {text}, or {option('minutes', 0)} "
            "for a model that needs none."
        )
    if not minutes and (described.text or source.has_styles):
        raise UsageError(f"{option('minutes', 0)} trains nothing, so leave {text} out.")
    if not minutes and described.teacher and base:
        raise UsageError(
            f"With no student, give {option('base')} or {option('teacher')}, not both."
        )


def _read(
    described: Described, source: Source, skipped: Skipped
) -> tuple[Brief, dict[str, list[str]]]:
    """The brief, and the sentences to rewrite by their styles."""
    check_style_names(described.descriptions)
    spelt = {fold(style): style for style in described.descriptions}

    def named(lines: Mapping[str, list[str]]) -> dict[str, list[str]]:
        return {spelt.setdefault(fold(style), style): each for style, each in lines.items()}

    pairs = named(read_pairs(source.pairs, source.encoding, skipped)) if source.pairs else {}
    if pairs and pairs.keys().isdisjoint(described.descriptions):
        raise UsageError(
            f"{source.pairs} has the headers {' and '.join(pairs)}. One of them must be a "
            f"described style: {', '.join(described.descriptions)}."
        )
    texts = named(style_files(source.styles or {}, source.encoding, skipped))
    if dataclasses.replace(source, styles=None) != Source(
        encoding=source.encoding, pairs=source.pairs
    ):
        corpus, left_out = gather(dataclasses.replace(source, pairs=None))
        texts = named({style: list(lines) for style, lines in corpus.train.items()})
        skipped.update(left_out)
    if described.text:
        style = next((style for style in pairs if style not in described.descriptions), ORIGINAL)
        more = style_files({style: described.text}, source.encoding, skipped)
        texts[style] = texts.get(style, []) + more[style]
    descriptions = {style: valid_unicode(text) for style, text in described.descriptions.items()}
    return Brief(descriptions, pairs), texts
