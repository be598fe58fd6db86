"""Does a rewrite sit with the rest of its sentence? A corpus's words tell."""

import regex

from stx_jax.contracts import Candidate, Request
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.text.edits import Edit, touches
from stx_jax.text.english import NEGATING_WORDS
from stx_jax.text.opinions import states_an_opinion

_WORD = regex.compile(r"\p{L}+")
_LAST_WORD = regex.compile(r"(?r)(\p{L}[\p{L}\-]*)\s*$")
_NEXT_WORD = regex.compile(r"\s*(\p{L}[\p{L}\-]*)")


def is_incoherent(vocabulary: Vocabulary, request: Request, candidate: Candidate) -> bool:
    if vocabulary.styles_are_opinions and _tacks_on(vocabulary, request, candidate):
        return True
    return any(_contradicts_a_neighbour(vocabulary, request, edit) for edit in candidate.edits)


def _tacks_on(vocabulary: Vocabulary, request: Request, candidate: Candidate) -> bool:
    """An opinion is put in, and none is taken out or denied."""
    old, new = (set(_WORD.findall(text.lower())) for text in (request.text, candidate.text))
    if not old <= new or (new - old) & {*NEGATING_WORDS, "t"}:
        return False
    if request.source != request.target and candidate.text.startswith(request.text.rstrip(" .!")):
        return True
    polarity = vocabulary.polarities[vocabulary.styles.index(request.source)]
    return not states_an_opinion(request.text, polarity)


def _contradicts_a_neighbour(vocabulary: Vocabulary, request: Request, edit: Edit) -> bool:
    """As "great terrible" and "a great let-down" do, beside a word that cannot change."""
    text, styles = request.text, request.direction(vocabulary.styles)
    beside = _LAST_WORD.match(text, 0, edit.start), _NEXT_WORD.match(text, edit.end)
    for match in filter(None, beside):
        word = match.group(1).lower()
        is_name = match.start(1) > 0 and match.group(1).istitle()
        is_kept = touches(match.start(1), match.end(1), request.protected) and not is_name
        if is_kept or ("-" in word and word not in vocabulary.index):
            parts = vocabulary.ids([word.replace("-", ""), *word.split("-")])
            added = set(vocabulary.form.words(edit.replacement.lower())) - NEGATING_WORDS
            new = vocabulary.leaning(vocabulary.ids(added), *styles).min(initial=0)
            if min(vocabulary.leaning(parts, *styles).max(), -new) >= STYLE_WORD_EVIDENCE:
                return True
    return False
