"""What the style head learns from: the corpus's sentences, and half flips spliced from them."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stx_jax.style.artefacts import with_random_artefacts
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.english import AGREEING_JOINTS

_SPLICED = 0.4  # of the examples
_SAME_STYLE = 0.3  # of the spliced ones, so that a splice alone is no sign of two styles
_SURE = 0.9  # that a half is in its sentence's style, since many a clause has none
_TRIES = 50
_LONGEST = 48  # words


class Example(NamedTuple):
    text: str
    styles: tuple[int, ...]


def examples(
    text: EncodedText, vocabulary: Vocabulary, classifier: NgramClassifier, seed: int
) -> Iterator[Example]:
    """Without end, and as many of each style."""
    generator, styles = np.random.default_rng(seed), range(vocabulary.style_count)
    orders = [itertools.cycle(generator.permutation(text.sentences_of(s))) for s in styles]
    form = vocabulary.form

    def half(style: int, is_first: bool) -> str:
        """The first ends in a joint, and the second is what follows one or a whole sentence."""
        for _ in range(_TRIES):
            line = text.line(text.draw(style, generator))
            cuts = [word.end for word in form.split(line)[:-1] if word.text in AGREEING_JOINTS]
            if is_first and not cuts:
                continue
            cut = generator.choice(cuts or [0])
            part = (line[:cut] if is_first else line[cut:]).strip()
            is_short = len(form.words(part)) <= _LONGEST / 2
            if is_short and classifier.probabilities([part])[0, style] > _SURE:
                return part
        return ""

    for style in itertools.cycle(styles):
        line, held = "", (style, style)
        if generator.random() < _SPLICED:
            others = [other for other in styles if other != style]
            other = style if generator.random() < _SAME_STYLE else int(generator.choice(others))
            if (first := half(style, True)) and (second := half(other, False)):
                line, held = first + " " * (not form.unspaced) + second, (style, other)
        line = line or text.line(next(orders[style]))
        end = form.split(line)[:_LONGEST][-1].end
        yield Example(with_random_artefacts(line[:end], generator) or line, held)
