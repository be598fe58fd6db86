"""Writes every system's text in one way, so that tokenising cannot tell raters whose it is."""

import html
import itertools
import re
from collections.abc import Iterable, Sequence

from stx_jax.corpora.corpus import Corpus
from stx_jax.text.english import AFTER_APOSTROPHE
from stx_jax.text.prose import attach_marks
from stx_jax.text.words import detect_form

_PLACEHOLDER = re.compile(r"_ ?num ?_|\bnum ?_ ?(?:num|extend)\b|<num>", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_ANY_NUMBER = "2"  # for a placeholder whose number the source does not have
_ENTITY = re.compile(r"&(?:apos|quot|amp|lt|gt|#\d+);")
_COMPOUND = re.compile(r"\b(\w+)([-/'&])(?=(\w+))")
_SPLIT_COMPOUND = re.compile(r"\b(\w+) ([-/'&]) (?=(\w+))")
_CLITICS = "|".join(sorted(AFTER_APOSTROPHE - {"t"}))  # "n't" has a rule to itself
# What the Treebank's, Moses's and BERT's tokenisers do, and typography that only some systems have.
_RULES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in {
        r"@@ ": "",
        r" @(\S)@ ": r"\1",
        r"- ?l[rsc]b ?-": "(",
        r"- ?r[rsc]b ?-": ")",
        r"` ?`|' ?'|[“”]": '"',
        r"[`‘’]": "'",
        r"(?<=\w) ?n ?' ?t\b": "n't",
        rf"(?<=\w) ?' ?(?=(?:{_CLITICS})\b(?![-']))": "'",
        r"(?<!\S)' ([^']+) '(?!\w)": r"'\1'",
        r"(?<=s) '(?!\S)": "'",
        r"\b(?:(gon|wan) (na)|(got) (ta)|(can) (not))\b": r"\1\2\3\4\5\6",
        r"(?<=\d) ([-/]|[.:](?= \d\d?\b)|,(?= \d{3}\b)) (?=\d)": r"\1",
        r"(?<=\d)–(?=\d)": "-",
        r" ?(?:[—–]|-(?: ?-)+) ?": " - ",
        r"…|\.(?: ?\.){2,}": "...",
        r"(?<=[£€#]) (?=\d)": "",
    }.items()
]


class Blinding:
    def __init__(self, corpus: Corpus, systems: Sequence[Sequence[str]]) -> None:
        """`systems` holds all the texts of each."""
        forms = [form for form in map(detect_form, systems) if form.tokenised] + [corpus.form]
        self._lowercase = any(form.lowercase for form in forms)
        self._drops_apostrophes = any(form.apostrophes == "dropped" for form in forms)
        known = (*systems, *corpus.train.values(), *corpus.dev.values(), *corpus.test.values())
        self._compounds = _compounds(itertools.chain(*known))

    def shown(self, text: str, source: str) -> str:
        """A rewrite of `source`, or the source itself."""
        text, source = self._joined(text), self._joined(source)
        lost = (n for n in _NUMBER.findall(source) if n not in _NUMBER.findall(text))
        text = _PLACEHOLDER.sub(lambda _: next(lost, _ANY_NUMBER), text)
        if not self._lowercase:
            return text
        names = {word.lower(): word for word in re.findall(r"(?<=[\w,] )\w+", source)} | {"i": "I"}
        text = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text.lower())
        return re.sub(r"(?:^\W*|(?<!\.)[.!?] )\w", lambda start: start[0].upper(), text)

    def _joined(self, text: str) -> str:
        text = " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text).split())
        if self._drops_apostrophes:
            text = re.sub(rf"(?<=\w) (t|{_CLITICS})\b", r"'\1", text)
        for pattern, replacement in _RULES:
            text = pattern.sub(replacement, text)
        text = _SPLIT_COMPOUND.sub(self._compound, text)
        return attach_marks(_quoted(text)).strip()

    def _compound(self, parts: re.Match[str]) -> str:
        """A hyphen with spaces is a dash, unless some text has these words joined by one."""
        is_one = "".join(parts.groups()).lower() in self._compounds
        return parts[1] + parts[2] if is_one else parts[0]


def _compounds(texts: Iterable[str]) -> set[str]:
    chunks = {chunk for text in texts for chunk in text.lower().split()}
    return {"".join(parts) for chunk in chunks for parts in _COMPOUND.findall(chunk)}


def _quoted(text: str) -> str:
    """Quotation marks open and close in turn, since tokenised text may spell both alike."""
    return re.sub(
        r'" ?([^"]*?) ?"| (")(?=[ .!?]*$)|(?<!\S)(") ', lambda m: m[2] or m[3] or f'"{m[1]}"', text
    )
