"""A glossary is applied before the method sees a text, and what it wrote is then protected."""

import functools
import unicodedata
from collections.abc import Mapping, Sequence

import regex
from etils import epath

from stx_jax.errors import UsageError, option
from stx_jax.formats.glossaries import read_glossary
from stx_jax.formats.readers import EncodingError
from stx_jax.rewriting.plurals import plural
from stx_jax.text.edits import Edit, Span, touches
from stx_jax.text.english import VOWEL_SOUND
from stx_jax.text.protection import occurrences
from stx_jax.text.style_names import fold

Glossary = Mapping[str, str]  # a phrase, and what it must become

_POSSESSIVE = regex.compile(r"(['’])s\b|(?<=s)(['’])(?= \w)", regex.IGNORECASE)
_OPEN_QUOTE = regex.compile(r"(?<!\w)['‘]\w[^'‘’]*$")
_NEGATION = regex.compile(r"['’]t\b", regex.IGNORECASE)  # "can" is no word of "can't"
_ARTICLE = regex.compile(r"(?r)(?:(?<!\S)(?P<a>a)|(?<=(?:^|[.!?]\s)\W*|\p{Lu}{2} )(?P<a>A))[nN]? ")
_VOWEL_SOUND = regex.compile(VOWEL_SOUND, regex.IGNORECASE)
_SENTENCE_START = regex.compile(r"(?<=(?:^|[.!?]\s)\W*)")


def as_glossary(given: Glossary | epath.PathLike | None, encoding: str = "utf-8") -> Glossary:
    if given is None or isinstance(given, Mapping):
        if not all(isinstance(part, str) for entry in (given or {}).items() for part in entry):
            raise UsageError("A glossary maps each phrase to what it must become, both as text.")
        if not all(phrase.strip() for phrase in given or {}):
            raise UsageError("The glossary has an empty phrase. Take that entry out.")
        return given or {}
    try:
        return read_glossary(given, encoding)
    except EncodingError as error:  # `encoding` is the input's, and would garble that
        raise UsageError(
            error.spelt(lambda _, value: option("glossary_encoding", value))
        ) from error


def glossary_edits(text: str, glossary: Glossary, protected: Sequence[Span]) -> list[Edit]:
    """Of phrases that overlap, the longest wins. One that is already right replaces itself."""
    forms = with_forms(glossary)
    present = {phrase: forms[phrase] for phrase in forms if occurrences(text, [phrase])}
    edits: list[Edit] = []
    for phrase in sorted([*present, *present.values()], key=len, reverse=True):
        for start, end in occurrences(text, [phrase]):
            taken = [*protected, *((edit.start, edit.end) for edit in edits)]
            if touches(start, end, taken) or _NEGATION.match(text, end):
                continue
            if phrase in present:
                edit = _replacing(text, start, end, phrase, present[phrase])
                edits.append(_with_its_article(text, edit, taken))
            else:
                edits.append(Edit(start, end, text[start:end]))
    return sorted(edits, key=lambda edit: edit.start)


def with_forms(glossary: Glossary) -> Glossary:
    """With each phrase's plural, and its accents composed and not. Its own entries come first."""
    return _with_forms(tuple(glossary.items()))


@functools.lru_cache(8)
def _with_forms(entries: tuple[tuple[str, str], ...]) -> Glossary:
    named = {fold(part) for entry in entries for part in entry}
    plurals = [(plural(p), plural(w)) for p, w in entries]
    return {
        unicodedata.normalize(form, phrase): wanted
        for phrase, wanted in [*entries, *(pair for pair in plurals if fold(pair[0]) not in named)]
        for form in ("NFC", "NFD")
    }


def _replacing(text: str, start: int, end: int, phrase: str, wanted: str) -> Edit:
    """In the letter case of what it replaces, and with the possessive ending that suits it."""
    found = text[start:end]
    if not wanted:
        return Edit(start, end + (text[end : end + 1] == " "), "")
    owns = _POSSESSIVE.match(text, end)
    if owns and not (owns[2] and _OPEN_QUOTE.search(text, 0, end)):
        is_plural = wanted.lower().endswith("s") and plural(wanted) == wanted
        if bool(owns[2]) != is_plural:
            end, wanted = owns.end(), wanted + (owns[1] or owns[2]) + "s" * (not is_plural)
    # Capitals that the glossary itself gives the phrase, as in "FAQ", are not the writer's choice.
    is_loud = found.isupper() and len(found) > 1 and not phrase.isupper()
    if is_loud or (found.isupper() and (text[:start] + text[end:]).isupper()):
        wanted = wanted.upper()
    elif found[0].isupper() and (phrase[0].islower() or _SENTENCE_START.match(text, start)):
        count = 0 if " " in found and found.istitle() and phrase.islower() else 1
        wanted = regex.sub(r"\S+", _capitalised, wanted, count=count)
    return Edit(start, end, wanted)


def _with_its_article(text: str, edit: Edit, taken: Sequence[Span]) -> Edit:
    """Changes "a" to "an" or back, where the new wording starts with another kind of sound."""
    article = _ARTICLE.match(text, 0, edit.start)
    old, new = (bool(_VOWEL_SOUND.match(x)) for x in (text[edit.start :], edit.replacement))
    if (
        not article
        or not edit.replacement
        or old == new
        or touches(article.start(), edit.start, taken)
    ):
        return edit
    n = "N" if text.isupper() else "n"
    return Edit(article.start(), edit.end, article[1] + n * new + " " + edit.replacement)


def _capitalised(word: "regex.Match[str]") -> str:
    return word[0].capitalize() if word[0].islower() else word[0]
