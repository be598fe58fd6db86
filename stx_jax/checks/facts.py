"""Does a rewrite add, lose or change a fact? These rules need no model, and serve every method."""

import dataclasses
import difflib
from collections.abc import Iterable, Sequence

import regex

from stx_jax.checks.protocol import Tier, Trial, Verdict
from stx_jax.contracts import Candidate, Request
from stx_jax.style.names import name_spans
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text import english
from stx_jax.text.facts import Fact, facts, may_state_a_fact
from stx_jax.text.opinions import valences
from stx_jax.text.protection import links, placeholders

_FLAG = regex.compile(r'(?:added|lost|changed) "')
_WORD = regex.compile(r"\p{LC}+|[^\P{L}\p{LC}]+")  # a name may stand in a script with no spaces
_DENIAL = regex.compile(english.DENIAL)
_ENDING = regex.compile(r"(?<=\w{3})(?:ie[sd]|e[sd]?|[sy])$")
_NO_NAMES = english.FUNCTION_WORDS | english.CHAT_WORDS | english.COURTESIES | english.TITLES


def fact_flags(lost: Sequence[str], added: Sequence[str]) -> tuple[str, ...]:
    """Each quotes the words that it is about."""
    if len(lost) == len(added) == 1:
        return (f'changed "{lost[0]}" to "{added[0]}"',)
    return (*(f'lost "{quote}"' for quote in lost), *(f'added "{quote}"' for quote in added))


def names_a_fact(flags: Iterable[str]) -> bool:
    return any(map(_FLAG.match, flags))


@dataclasses.dataclass(frozen=True)
class FactCheck:
    vocabulary: Vocabulary
    keeps_claims: bool  # which a change of opinion does not

    def __call__(self, trials: Sequence[Trial]) -> list[Verdict]:
        flags = (self.flags(r.text, c.text) if _is_at_stake(r, c) else () for r, c in trials)
        return [Verdict(Tier.BARRED, flags=each) if each else Verdict() for each in flags]

    def flags(self, source: str, rewrite: str) -> tuple[str, ...]:
        before, after = facts(source), facts(rewrite)
        lost = _unmatched(before, after + _spelt_out(source, rewrite)) + self._gone(source, rewrite)
        added = _unmatched(after, before + _spelt_out(rewrite, source)) + self._gone(
            rewrite, source
        )
        if self.keeps_claims and not (lost or added):
            lost, added = _lone_change(source, rewrite)
        return fact_flags(lost, added)

    def _gone(self, text: str, other: str) -> list[str]:
        """The names, links and placeholders of one text that the other lacks."""
        marks = [text[a:b] for a, b in (*links(text), *placeholders(text))]
        others = set(_WORD.findall(other.lower()))
        # Every sentence opens with a capital, which tells nothing.
        spans = [(a, b) for a, b in name_spans(text, self.vocabulary) if a > 0]
        names = [
            word[0]
            for span in spans
            for word in _WORD.finditer(text, *span)
            if word[0].istitle() and word[0].lower() not in _NO_NAMES | others
            if not regex.search(r"[.!?]\W*$", text[: word.start()]) and not facts(word[0])
            if valences().get(word[0].lower(), 0) >= 0  # "Idiot" is no name
            if text[word.start() - 1] != "-"  # as in "Wi-Fi"
            if not any(_abbreviates(*sorted((word[0].lower(), w), key=len)) for w in others)
        ]
        return list(dict.fromkeys([*(m for m in marks if m.lower() not in other.lower()), *names]))


def _is_at_stake(request: Request, candidate: Candidate) -> bool:
    """Most edits touch only ordinary words, which is far quicker to see."""
    changed = " ".join(f"{request.text[e.start : e.end]} {e.replacement}" for e in candidate.edits)
    return any(
        may_state_a_fact(word) or word in english.PERSONS or _DENIAL.fullmatch(word)
        for word in changed.split()
    )


def _unmatched(stated: Sequence[Fact], others: Sequence[Fact]) -> list[str]:
    known = {reading for fact in others for reading in fact.readings}
    quotes = dict.fromkeys(f.quote for f in stated if f.is_firm and known.isdisjoint(f.readings))
    # "89 cents" says all that "89" would.
    return [q for q in quotes if not any(q != other and q in other for other in quotes)]


def _spelt_out(text: str, other: str) -> list[Fact]:
    """The digits of one text for which the other has a word more, as "to" for "2"."""
    own, others = (_WORD.findall(each.lower()) for each in (text, other))
    return [
        Fact(digit, frozenset({digit}), False)
        for word, digit in english.DIGIT_WORDS.items()
        if others.count(word) > own.count(word)
    ]


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    is_word = short in english.FUNCTION_WORDS or len(short) < 2
    return not is_word and short[0] == long[0] and all(letter in letters for letter in short)


def _not_inflected(words: Sequence[str], others: Sequence[str]) -> list[str]:
    """Those that have no other form among the others, since "does not" takes a verb's ending."""
    stems = {_ENDING.sub("", other.lower()) for other in others}
    return [word for word in words if _ENDING.sub("", word.lower()) not in stems]


def _lone_change(source: str, rewrite: str) -> tuple[list[str], list[str]]:
    """A denial or a person that changes while the words around it stay."""
    old, new = (regex.findall(r"[\p{L}'’]+", text) for text in (source, rewrite))
    matcher = difflib.SequenceMatcher(None, [w.lower() for w in old], [w.lower() for w in new])
    changes = [
        (old[a:b], new[c:d]) for kind, a, b, c, d in matcher.get_opcodes() if kind != "equal"
    ]
    denials = [sum(bool(_DENIAL.fullmatch(w.lower())) for w in words) for words in (old, new)]
    for gone, come in changes:
        words = [w.lower() for w in _not_inflected(gone, come) + _not_inflected(come, gone)]
        persons = [english.PERSONS.get(word) for word in words]
        is_swap = (
            len(gone) == len(come) == 1
            and len(words) == 2
            and all(persons)
            and persons[0] != persons[1]
        )
        is_denial = denials[0] != denials[1] and sum(bool(_DENIAL.fullmatch(w)) for w in words) == 1
        is_denial &= all(_DENIAL.fullmatch(w) or w in english.AUXILIARIES for w in words)
        if (is_swap or is_denial) and len(changes) <= 2 and matcher.ratio() > 0.65:
            return [" ".join(gone)] * bool(gone), [" ".join(come)] * bool(come)
    return [], []
