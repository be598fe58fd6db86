"""The facts that a text states by its words alone: numbers with their units, days and months."""

from collections.abc import Iterator
from typing import NamedTuple

import regex
from text_to_num import alpha2digit

from stx_jax.text import english


class Fact(NamedTuple):
    quote: str
    readings: frozenset[str]  # two facts are the same if they share one
    is_firm: bool = True  # and not, say, a "4" that may mean "for"


_TOKEN = regex.compile(r"\d+(?:[.,:]\d+)*|\p{L}(?:\.\p{L})+|\p{L}+|[\p{Sc}%]")
_UNITS = {name: regex.compile(pattern) for name, pattern in english.UNITS.items()}
_DATES = {name: regex.compile(pattern) for name, pattern in english.DATES.items()}
_WORD = regex.compile(r"[\p{L}\d]+")
_SPELT_WITH_A_DIGIT = regex.compile(english.SPELT_WITH_A_DIGIT, regex.IGNORECASE)
_REACH = 3  # words after a number, among which its unit may stand


def facts(text: str) -> list[Fact]:
    text = text.encode(errors="replace").decode()  # lone surrogates
    return [*_dates(text), *_quantities(_SPELT_WITH_A_DIGIT.sub(" ", text))]


def _dates(text: str) -> Iterator[Fact]:
    for match in _WORD.finditer(text):
        word, is_titled = match[0].lower(), match.start() > 0 and match[0].istitle()
        if names := frozenset(name for name, form in _DATES.items() if form.fullmatch(word)):
            is_clear = word not in english.ALSO_NO_DATE or (is_titled and word != "may")
            yield Fact(match[0], names, is_clear)


def _quantities(text: str) -> Iterator[Fact]:
    typed, tokens = set(_TOKEN.findall(text)), _TOKEN.findall(alpha2digit(text, "en", 0))
    for at, token in enumerate(tokens):
        if number := english.IMPLIED_NUMBERS.get(token.lower()):
            token, is_firm = number, False
        elif token[0].isdigit():
            # Spelt out, "one" is mostly a pronoun, and "second" no count.
            is_ordinal = tokens[at + 1 : at + 2] in (["st"], ["nd"], ["rd"], ["th"])
            is_firm = token in typed or not (token == "1" or is_ordinal)
        else:
            continue
        after = [word.lower() for word in tokens[at + 1 : at + 1 + _REACH]]
        values = {regex.sub(r"[.:]00$|[,.:]|^0+(?=\d+$)", "", token).lstrip("0") or "0"}
        if regex.fullmatch(r"\d+\.\d|\d+\.\d\d\d+", token):  # a decimal, and no time of day
            values = {token}
        if after[:1] in (["k"], ["grand"]) and regex.fullmatch(r"\d{1,4}(\.\d)?", token):
            values.add(str(round(1000 * float(token))))
        yield Fact(token, frozenset(values), is_firm)
        sign = tokens[at - 1 : at] if at and regex.match(r"\p{Sc}", tokens[at - 1]) else []
        for distance, word in enumerate([*sign, *after]):
            if units := [name for name, form in _UNITS.items() if form.fullmatch(word)]:
                readings = frozenset(f"{value} {unit}" for value in values for unit in units)
                quote = f"{word}{token}" if sign and not distance else f"{token} {word}"
                yield Fact(
                    quote, readings, is_firm and not distance and word not in english.ALSO_NO_UNIT
                )
