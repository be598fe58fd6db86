"""What the style head learns from: the corpus's sentences, and half flips spliced from them."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stx_jax.style.classifier import StyleClassifier
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary

_JOINTS = (",", "and", ";", "，")
_SPLICED = 0.4  # of the examples
_SAME_STYLE = 0.3  # of the spliced ones, so that a splice alone is no sign of two styles
_SURE = 0.9  # that a half is in its sentence's style, since many a clause has none
_TRIES = 50
_LONGEST = 48  # words


class Example(NamedTuple):
    text: str
    styles: tuple[int, ...]


def examples(
    text: EncodedText, vocabulary: Vocabulary, classifier: StyleClassifier, seed: int
) -> Iterator[Example]:
    """Without end, and as many of each style."""
    generator, styles = np.random.default_rng(seed), range(vocabulary.style_count)
    orders = [itertools.cycle(generator.permutation(text.sentences_of(s))) for s in styles]
    joints = [vocabulary.index[word] for word in _JOINTS if word in vocabulary.index]
    gap = "" if vocabulary.form.unspaced else " "

    def half(style: int, is_first: bool) -> list[int]:
        """The first ends in a joint, and the second is what follows one or a whole sentence."""
        for _ in range(_TRIES):
            index = generator.integers(*text.style_offsets[style : style + 2])
            words = text.sentence(index).tolist()
            cuts = [place + 1 for place, word in enumerate(words[:-1]) if word in joints]
            if is_first and not cuts:
                continue
            cut = generator.choice(cuts or [0])
            words = words[:cut] if is_first else words[cut:]
            if len(words) <= _LONGEST / 2 and classifier.probabilities([words])[0, style] > _SURE:
                return words
        return []

    for style in itertools.cycle(styles):
        words, held = [], (style, style)
        if generator.random() < _SPLICED:
            others = [other for other in styles if other != style]
            other = style if generator.random() < _SAME_STYLE else int(generator.choice(others))
            if (first := half(style, True)) and (second := half(other, False)):
                words, held = first + second, (style, other)
        words = words or text.sentence(next(orders[style]))[:_LONGEST].tolist()
        yield Example(gap.join(vocabulary.spellings[word] for word in words), held)
