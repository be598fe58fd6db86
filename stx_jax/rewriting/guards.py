"""Finds what in a sentence no method may change."""

from collections.abc import Sequence

from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.edits import Span
from stx_jax.text.words import is_link

_BEFORE_A_CAPITAL = frozenset('.!?:"“‘(') | {"..."}


def protected_spans(text: str, vocabulary: Vocabulary, keep: Sequence[str] = ()) -> list[Span]:
    spans = vocabulary.form.split(text)
    words, raw = [span.text.lower() for span in spans], [text[s.start : s.end] for s in spans]
    ids = vocabulary.ids(words)
    places = _names(raw, ids, vocabulary) + [
        index
        for index, word in enumerate(raw)
        if vocabulary.fixed[ids[index]]
        and (word.istitle() or is_link(word) or any(map(str.isdigit, word)))
    ]
    for phrase in keep:
        kept = vocabulary.form.words(phrase.lower())
        starts = [i for i in range(len(words)) if words[i : i + len(kept)] == kept]
        places += [start + step for start in starts for step in range(len(kept))]
    return [(spans[index].start, spans[index].end) for index in sorted(set(places))]


def _names(raw: list[str], ids: list[int], vocabulary: Vocabulary) -> list[int]:
    """Capitals inside a sentence that the corpus does not explain, as in "at Best Buy"."""
    long_words = [word for word in raw[1:] if word[0].isalpha() and len(word) > 2]
    if len(long_words) > 2 and all(word[0].isupper() for word in long_words):
        return []  # a title
    return [
        index
        for index in range(1, len(raw))
        if raw[index][0].isupper()
        and not raw[index].isupper()
        and raw[index - 1] not in _BEFORE_A_CAPITAL
        and not raw[index].startswith(("I'", "I’"))
        and (vocabulary.form.lowercase or raw[index - 1] != ",")  # where cased, speech may follow
        and vocabulary.spellings[ids[index]].islower()
    ]
