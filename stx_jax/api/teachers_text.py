"""The user's text as a teacher needs it. With text in each style, it also checks the pairs."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import Bool

from stx_jax.checks.protocol import OFF_STYLE
from stx_jax.corpora.corpus import Corpus
from stx_jax.methods.pretrained.packer import Example
from stx_jax.style.carriers import style_carriers
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import encode_corpus
from stx_jax.text.edits import plainly
from stx_jax.text.prose import as_prose

FEWEST_LINES = 1000  # of each style, for a classifier that can be trusted
_MOST_LINES = 60_000
_SURE = 0.8
_LEFTOVER = 2.0  # nats by which a word that stays may lean to the old style


class TeachersText:
    def __init__(self, lines: Mapping[str, Sequence[str]]) -> None:
        self.lines = {s: each[:: -(-len(each) // _MOST_LINES)] for s, each in lines.items()}
        nothing = dict.fromkeys(lines, ())
        self._corpus = Corpus(tuple(lines), self.lines, nothing, nothing)
        self._carriers = functools.cache(self._find_carriers)

    def shown(self, line: str) -> str:
        """As ordinary text, which is what a teacher has read."""
        form = self._corpus.form
        return as_prose(line, form, form.number_token)

    def forms(self, text: str) -> list[str]:
        """As it is, and as the user's text is written if that is otherwise."""
        form = self._corpus.form
        own = text.lower() if form.lowercase else text
        return [text, form.normalise(own) if form.tokenised else own][: 1 + any(form[:2])]

    def in_style(self, style: str) -> list[str]:
        """The lines that show their style. The others would waste the teacher's time."""
        if not self._classifier:
            return list(self.lines[style])
        chances = self._classifier.probabilities(self.lines[style])[:, self._number(style)]
        return [line for line, p in zip(self.lines[style], chances, strict=True) if p >= _SURE]

    def judged(self, styles: Sequence[str]) -> list[Example]:
        """Its lines, for a judge to learn from. With one style, they show no difference."""
        own = [styles.index(style) for style in self.lines] * (len(self.lines) > 1)
        return [
            Example(plainly(line), "", (style,), tuple(other for other in own if other != style))
            for style in own
            for line in self.lines[styles[style]]
        ]

    def objections(
        self, source: str, rewrite: str, old: str, new: str, is_usual: bool = True
    ) -> tuple[str, ...]:
        """Only a usual rewrite must be firmly in the style, and near its source."""
        if not self._classifier or new not in self.lines:
            return ()
        vocabulary = self._classifier.vocabulary
        source, rewrite = (self.forms(text)[-1] for text in (source, rewrite))
        before, after = vocabulary.read(source), vocabulary.read(rewrite)
        leaning = vocabulary.leaning(after, self._number(old), self._number(new))
        leaning *= self._carriers(self._number(old), self._number(new))[after]  # and not topics
        old_words, new_words = ({*vocabulary.form.words(t.lower())} for t in (source, rewrite))
        new_words -= old_words
        chance = self._classifier.probabilities([rewrite])[0, self._number(new)]
        flags = {
            OFF_STYLE: chance < (_SURE if is_usual else 1 - _SURE),
            "partly in another style": leaning.max(initial=0) > _LEFTOVER,
            "a word that the text lacks": bool(new_words - vocabulary.index.keys()),
            "meaning changed": is_usual
            and vocabulary.styles_are_opinions
            and 3 * len({*before} & {*after}) < max(len(before), len(after)),
        }
        return tuple(filter(flags.get, flags))

    def _find_carriers(self, old: int, new: int) -> Bool[np.ndarray, " words"]:
        assert self._classifier
        return style_carriers(self._classifier.vocabulary, self._classifier, old, new)[0]

    def _number(self, style: str) -> int:
        return self._corpus.styles.index(style)

    @functools.cached_property
    def _classifier(self) -> NgramClassifier | None:
        if len(self.lines) < 2 or min(map(len, self.lines.values())) < FEWEST_LINES:
            return None
        return NgramClassifier.train(*encode_corpus(self._corpus)[:2], 1)
