"""The facts that a text states by its words alone: numbers with their units, days and months."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import regex
from text_to_num import alpha2digit

from stx_jax.text import english
from stx_jax.text.sentences import valid_unicode


class Fact(NamedTuple):
    quote: str
    readings: frozenset[str]  # two facts are the same if they share one
    is_firm: bool = True  # and not, say, a "4" that may mean "for"


_TOKEN = regex.compile(r"\d+(?:[.,:]\d+)*|\p{L}(?:\.\p{L})+|\p{L}+|[\p{Sc}%]")
_UNITS = {name: regex.compile(pattern) for name, pattern in english.UNITS.items()}
_DATES = {name: regex.compile(pattern) for name, pattern in english.DATES.items()}
_WORD = regex.compile(r"[\p{L}\d]+")
_SPELT_WITH_A_DIGIT = regex.compile(english.SPELT_WITH_A_DIGIT, regex.IGNORECASE)
_CLOCK = regex.compile(r"([012]?\d)[.:]?([0-5]\d)")
_REACH = 3  # words after a number, among which its unit may stand


def facts(text: str) -> list[Fact]:
    text = valid_unicode(text)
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
        amounts, clock = {_amount(token)}, _CLOCK.fullmatch(token)
        if after[:1] in (["k"], ["grand"], ["1000"]) and regex.fullmatch(r"\d{1,4}(\.\d)?", token):
            amounts.add(str(round(1000 * float(token))))
        times = {f"{int(clock[1])}:{clock[2]}"} if clock else set()
        is_multiplier = token == "1000" and at > 0 and tokens[at - 1].isdigit()
        yield Fact(token, frozenset(amounts | times), is_firm and not is_multiplier)
        sign = tokens[at - 1 : at] if at and regex.match(r"\p{Sc}", tokens[at - 1]) else []
        for distance, word in enumerate([*sign, *after]):
            if units := _units(word):
                values = amounts | (times if {"am", "pm"} & units else set())
                readings = frozenset(f"{value} {unit}" for value in values for unit in units)
                quote = f"{word}{token}" if sign and not distance else f"{token} {word}"
                is_its_unit = not (distance or is_multiplier or word in english.ALSO_NO_UNIT)
                yield Fact(quote, readings, is_firm and is_its_unit)


def _amount(number: str) -> str:
    """With no commas, and no zeros that say nothing."""
    return regex.sub(r",|^0+(?=\d)|[.:]0+$|(?<=\.\d*[1-9])0+$", "", number)


def _units(word: str) -> set[str]:
    return {name for name, form in _UNITS.items() if form.fullmatch(word)}


@functools.lru_cache(1 << 16)
def may_state_a_fact(word: str) -> bool:
    return not (word.isalpha() and word.islower()) or bool(facts(word) or _units(word))
