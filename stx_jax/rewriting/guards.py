"""What no method may change: spans of a sentence, and whole sentences. None needs a download."""

import functools
from collections.abc import Sequence

import numpy as np
import regex
from jaxtyping import Float

from stx_jax.contracts import Request
from stx_jax.style.carriers import style_carriers
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.names import name_spans
from stx_jax.style.vocabulary import NO_WORDS, STYLE_WORD_EVIDENCE
from stx_jax.text.edits import Span, touches
from stx_jax.text.english import FUNCTION_WORDS
from stx_jax.text.languages import OTHER_FUNCTION_WORDS, Language
from stx_jax.text.opinions import states_an_opinion
from stx_jax.text.protection import QUOTATION_MARKS, links, occurrences, placeholders, quotations
from stx_jax.text.style_names import fold
from stx_jax.text.words import is_symbol

_IDENTIFIER = regex.compile(r"\b(?:\w*_\w+|[a-z]{2,}[A-Z][a-z]\w*)")
_LIKELY, _SURE, _CERTAIN = 0.8, 0.99, 0.9995  # that a sentence is in another style
_OUTWEIGHS = 2.0  # nats
_MARKED = 0.09  # share of a style's words that carry it, below which its sentences need have none
_DIFFUSE = 4  # different telling words that make a style together, though none carries it
_RARE, _RARE_IF_SHORT = 2e-5, 1.5e-4  # frequencies; a language's short words are all common


class Guards:
    """Those that go by a text's shape alone."""

    vocabulary = NO_WORDS
    _language = Language()
    _keeps_quotations = True

    def is_foreign(self, text: str) -> bool:
        return self._language.is_foreign(text)

    def protected(self, text: str, keep: Sequence[str] = ()) -> list[Span]:
        facts = [
            (word.start, word.end)
            for word in self.vocabulary.form.split(text)
            if any(map(str.isdigit, text[word.start : word.end])) or is_symbol(text, word)
        ]
        facts += name_spans(text, self.vocabulary) + placeholders(text) + links(text)
        return facts + occurrences(text, keep) + quotations(text) * self._keeps_quotations

    def has_style(
        self, request: Request, probabilities: Float[np.ndarray, " styles"] | None, named: bool
    ) -> bool:
        """Whether the sentence has a style that may be changed, which the user may have `named`."""
        return any(map(str.isalpha, request.text))

    def style_word(self) -> str:
        """One that gives a sentence the first style."""
        return "word"


class RewordingGuards(Guards):
    """Where words move, names and numbers cannot be held in their places. They are checked."""

    def __init__(self, styles: Sequence[str]) -> None:
        self._are_opinions = {*map(fold, styles)} == {"negative", "positive"}

    def has_style(
        self, request: Request, probabilities: Float[np.ndarray, " styles"] | None, named: bool
    ) -> bool:
        """A statement of fact has no opinion to turn, and would be given one."""
        sure = 1.0 if named or probabilities is None else float(probabilities.max())
        if self._are_opinions and sure < _LIKELY:
            return states_an_opinion(request.text) and sure > 1 - _LIKELY
        return super().has_style(request, probabilities, named)

    def protected(self, text: str, keep: Sequence[str] = ()) -> list[Span]:
        speech = [(start, end) for start, end in quotations(text) if end - start > 1]
        code = [found.span() for found in _IDENTIFIER.finditer(text)]
        return placeholders(text) + links(text) + occurrences(text, keep) + speech + code


class CorpusGuards(Guards):
    """A corpus also tells its language, its names, and the sentences that have no style."""

    def __init__(self, classifier: NgramClassifier, any_word: bool) -> None:
        """`any_word`: the method knows words that the corpus does not."""
        self.vocabulary = vocabulary = classifier.vocabulary
        self._any_word = any_word
        self._carriers = functools.cache(functools.partial(style_carriers, vocabulary, classifier))
        self._frequency = (vocabulary.counts / vocabulary.totals[:, None]).max(axis=0)
        common = np.flatnonzero(self._frequency >= _RARE_IF_SHORT).tolist()
        in_corpus = {vocabulary.words[word] for word in common} & (
            FUNCTION_WORDS | OTHER_FUNCTION_WORDS
        )
        is_english = len(in_corpus & FUNCTION_WORDS) >= len(in_corpus) / 2
        words = Language().function_words if is_english else in_corpus
        self._language = Language(words, vocabulary.index)
        # Where much of a corpus is speech, quoting may be part of a style.
        self._keeps_quotations = bool(
            self._frequency[vocabulary.ids(QUOTATION_MARKS)].sum() <= 5e-3
        )

    def style_word(self) -> str:
        vocabulary = self.vocabulary
        usable = ~vocabulary.fixed & [word.isalpha() for word in vocabulary.words]
        return vocabulary.words[(vocabulary.evidence[0] * vocabulary.counts[0] * usable).argmax()]

    def has_style(
        self, request: Request, probabilities: Float[np.ndarray, " styles"] | None, named: bool
    ) -> bool:
        assert probabilities is not None
        vocabulary, (source, target) = self.vocabulary, request.direction(self.vocabulary.styles)
        words, ids = vocabulary.form.split(request.text), np.array(vocabulary.read(request.text))
        free = np.array([not touches(word.start, word.end, request.protected) for word in words])
        leaning = vocabulary.leaning(ids.tolist(), source, target) * ~vocabulary.fixed[ids]
        telling, strongest = leaning >= STYLE_WORD_EVIDENCE, (leaning * free).max()
        sure = probabilities[source] if source == target else 1 - probabilities[target]
        carriers, gradable = self._carriers(source, target)
        is_opinion = vocabulary.styles_are_opinions and (
            states_an_opinion(request.text, vocabulary.polarities[source])
            or (sure >= _LIKELY and (gradable[ids] & free).any())
        )
        if vocabulary.styles_are_opinions and not is_opinion and sure < _SURE:
            return False
        if source == target:
            return bool((telling & free).any())
        is_name = np.array([request.text[w.start : w.end].istitle() for w in words])
        if (leaning * (carriers[ids] & ~free & ~is_name)).max() > strongest + _OUTWEIGHS:
            return False  # its style lies in what is kept or quoted
        if (carriers[ids] & free).any() or (named and is_opinion and sure > 0.5 and free.any()):
            return True
        is_plain = vocabulary.counts[source] @ carriers < _MARKED * vocabulary.totals[source]
        if not vocabulary.styles_are_opinions and (named or is_plain):
            return bool((telling & free).any() or (free.any() and not telling.any()))
        unfamiliar = self._any_word and (free & (self._frequency[ids] < _RARE)).any()
        unfamiliar &= is_opinion or not vocabulary.styles_are_opinions
        return bool(unfamiliar or sure >= _CERTAIN or len(set(ids[telling & free])) >= _DIFFUSE)
