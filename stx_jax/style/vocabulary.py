"""A corpus's words: how they are spelt, and how strongly each belongs to each style."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np
import regex
from jaxtyping import Bool, Float, Int

from stx_jax.style.word_ids import SPECIAL_COUNT, UNKNOWN
from stx_jax.text.opinions import valences
from stx_jax.text.words import TextForm, is_link

STYLE_WORD_EVIDENCE = 1.0  # e times likelier in one style than in the others
_PSEUDO_COUNT = 2.0
_ORDINARY = regex.compile(r"[\p{L}'][\p{L}\p{M}'./&\-]*(?<!^'+)|[.,;:!?&\-。，！？；：、…]+")


class Vocabulary:
    """Words are lower case. No word has an id below SPECIAL_COUNT."""

    def __init__(
        self,
        styles: Sequence[str],
        form: TextForm,
        spellings: Sequence[str],
        counts: Int[np.ndarray, "styles words"],
    ) -> None:
        self.styles, self.form = tuple(styles), form
        self.spellings = spellings  # each word as it is usually written inside a sentence
        self.counts = counts
        self.words = [spelling.lower() for spelling in spellings]
        self.index = {word: i for i, word in enumerate(self.words) if i >= SPECIAL_COUNT}
        self.style_count = len(counts)

        self.totals: Int[np.ndarray, " styles"] = counts.sum(axis=1)
        totals = self.totals[:, None]
        # The same pseudo-frequency for all, so that a word no style has favours none.
        frequency = counts / totals + _PSEUDO_COUNT / totals.min()
        others = (frequency.sum(axis=0) - frequency) / (len(counts) - 1)
        self.log_frequency: Float[np.ndarray, "styles words"] = np.log(frequency)
        self.evidence: Float[np.ndarray, "styles words"] = np.log(frequency / others)

    def ids(self, words: Iterable[str]) -> list[int]:
        return [self.index.get(word, UNKNOWN) for word in words]

    def read(self, text: str) -> list[int]:
        return self.ids(map(str.lower, self.form.words(text)))

    def leaning(self, ids: Sequence[int], source: int, target: int) -> Float[np.ndarray, " words"]:
        """How much likelier each word is in the source style than in the target, in nats."""
        ids = list(ids)
        if source == target:
            return self.evidence[source, ids]
        return self.log_frequency[source, ids] - self.log_frequency[target, ids]

    @property
    def styles_are_opinions(self) -> bool:
        """Whether one style praises and another blames, as against saying the same differently."""
        return bool(self.polarities.any())

    @functools.cached_property
    def polarities(self) -> Int[np.ndarray, " styles"]:
        """1 for the style that praises, -1 for the one that blames, and 0 for any other."""
        valence = np.array([valences().get(word, 0.0) for word in self.words])
        praise, blame = (self.counts @ (sign * valence > 1.5) / self.totals for sign in (1, -1))
        best, worst = praise.argmax(), blame.argmax()
        signs = np.zeros(self.style_count, int)
        if praise[best] > max(0.03, 2 * praise[worst]) and blame[worst] > 2 * blame[best]:
            signs[[best, worst]] = 1, -1
        return signs

    @functools.cached_property
    def fixed(self) -> Bool[np.ndarray, " words"]:
        """Words that are no matter of style: names, numbers, links, symbols and unknown ones."""
        # A capitalised word that is both common and telling, like "Yahweh", is a matter of style.
        telling = (self.evidence > 1.5) & (self.log_frequency > np.log(5e-4))
        return np.array(
            [
                not _ORDINARY.fullmatch(word)
                or ("." in word and is_link(word))
                or (spelling.istitle() and not is_style and word.partition("'")[0] != "i")
                for word, spelling, is_style in zip(
                    self.words, self.spellings, telling.any(axis=0), strict=True
                )
            ]
        )


# For a model with no corpus, to which every word is unknown.
NO_WORDS = Vocabulary(("", ""), TextForm(), [""] * SPECIAL_COUNT, np.ones((2, SPECIAL_COUNT), int))
