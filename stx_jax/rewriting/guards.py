"""What no method may change: spans of a sentence, and whole sentences. None needs a download."""

import functools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from stx_jax.contracts import Request
from stx_jax.style.carriers import style_carriers
from stx_jax.style.classifier import StyleClassifier
from stx_jax.style.names import name_spans
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.text.edits import Span, touches
from stx_jax.text.protection import QUOTATION_MARKS, links, occurrences, placeholders, quotations
from stx_jax.text.words import is_symbol

_STRONG_SIGN = 0.85  # how surely a paragraph's sentence must be in another style to be rewritten
_CERTAIN = 0.9995
_OUTWEIGHS = 2.0  # nats
_MARKED = 0.09  # share of a style's words that carry it, below which its sentences need have none
_DIFFUSE = 4  # different telling words that make a style together, though none carries it
_RARE, _RARE_IF_SHORT = 2e-5, 1.5e-4  # frequencies; a language's short words are all common


class Guards:
    def __init__(self, vocabulary: Vocabulary, classifier: StyleClassifier, any_word: bool) -> None:
        """`any_word`: the method knows words that the corpus does not."""
        self._vocabulary, self._any_word = vocabulary, any_word
        self._carriers = functools.cache(functools.partial(style_carriers, vocabulary, classifier))
        self._frequency = (vocabulary.counts / vocabulary.totals[:, None]).max(axis=0)
        # Where much of a corpus is speech, quoting may be part of a style.
        self._corpus_quotes = self._frequency[vocabulary.ids(QUOTATION_MARKS)].sum() > 5e-3

    def protected(self, text: str, keep: Sequence[str] = ()) -> list[Span]:
        facts = [
            (word.start, word.end)
            for word in self._vocabulary.form.split(text)
            if any(map(str.isdigit, text[word.start : word.end])) or is_symbol(text, word)
        ]
        quoted = [] if self._corpus_quotes else quotations(text)
        names = name_spans(text, self._vocabulary)
        return [
            *facts,
            *quoted,
            *names,
            *placeholders(text),
            *links(text),
            *occurrences(text, keep),
        ]

    def is_foreign(self, text: str) -> bool:
        """In a language that the corpus is not in: its words are rare, even the short ones."""
        vocabulary = self._vocabulary
        spelt = [
            (word.text.lower(), raw.islower() or not word.start or text.isupper())
            for word in vocabulary.form.split(text)
            if any(map(str.isalpha, raw := text[word.start : word.end]))
            and word.text != vocabulary.form.number_token
        ]
        if vocabulary.index.keys().isdisjoint(word for word, _ in spelt):
            return True
        words = list({word for word, is_ordinary in spelt if is_ordinary and word.isalpha()})
        frequency = self._frequency[vocabulary.ids(words)]
        is_short = np.array([len(word) <= 3 for word in words], bool)
        is_rare = frequency < np.where(is_short, _RARE_IF_SHORT, _RARE)
        if (frequency < _RARE).sum() < 2 or is_rare.mean() < 0.5:
            return False
        return bool(is_short.any() and is_rare[is_short].mean() >= 0.5)

    def has_style(
        self,
        request: Request,
        probabilities: Float[np.ndarray, " styles"],
        named: bool,
        alone: bool,
    ) -> bool:
        """Whether the sentence has a style that may be changed.

        The user's word is taken if they `named` its style and it stands `alone` on its line.
        """
        vocabulary, source, target = self._vocabulary, request.source, request.target
        words, ids = vocabulary.form.split(request.text), np.array(vocabulary.read(request.text))
        free = np.array([not touches(word.start, word.end, request.protected) for word in words])
        leaning = vocabulary.leaning(ids.tolist(), source, target) * ~vocabulary.fixed[ids]
        telling, strongest = leaning >= STYLE_WORD_EVIDENCE, (leaning * free).max()
        sure = probabilities[source] if source == target else 1 - probabilities[target]
        needed = STYLE_WORD_EVIDENCE * (1 if sure >= _STRONG_SIGN else 2)
        if not alone and (sure < 0.5 or strongest < needed):
            return False
        if source == target:
            return bool(free.any())
        carriers = self._carriers(source, target)
        is_name = np.array([request.text[w.start : w.end].istitle() for w in words])
        if (leaning * (carriers[ids] & ~free & ~is_name)).max() > strongest + _OUTWEIGHS:
            return False  # its style lies in what is kept or quoted
        if (carriers[ids] & free).any():
            return True
        if named or vocabulary.counts[source] @ carriers < _MARKED * vocabulary.totals[source]:
            return bool((telling & free).any() or (free.any() and not telling.any()))
        unfamiliar = self._any_word and (free & (self._frequency[ids] < _RARE)).any()
        return bool(unfamiliar or sure >= _CERTAIN or len(set(ids[telling & free])) >= _DIFFUSE)
