"""Tells a sentence in another language by its script and its function words.

Unknown words alone prove nothing, since slang and names are unknown too.
"""

import dataclasses
from collections.abc import Container

import regex

from stx_jax.text import english

# Of Spanish, Portuguese, French, Italian, German, Dutch, the Nordic languages, Polish, Turkish
# and Indonesian. Those that are also English, or usual in English chat, are left out.
_OTHER_LISTS = """el la los las una unos del al es está estaba están fue era muy pero por para con
que qué como más lo le les se su mi yo nunca nada hay este esta esto un de en
os uma não foi é muito mas com em dos das na eu ele ela isso estou você
une du des est était sont très pas ne je nous vous il elle et ou mais avec dans sur ce cette au aux
qui c'est j'ai n'est trop gli di della molto non sono che anche questo è stato
der das ein eine einen ist und nicht sehr ich wir sie mit auf für zu im den dem kein keine aber
auch waren wurde het een niet zijn ik erg heel maar van voor geen och är inte att jag det på og er
ikke jeg mycket meget nie jest się bardzo był była było że bir çok değil için bu ve yang tidak
sangat ini itu dan saya"""
OTHER_FUNCTION_WORDS = frozenset(_OTHER_LISTS.split()) - english.CHAT_WORDS
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}']*")
_NAME = regex.compile(r"(?<=\w,? )\p{Lu}\p{Ll}+(?:(?: \p{Ll}{2,3}){0,2} \p{Lu}\p{Ll}+)*")
_LATIN = regex.compile(r"\p{Latin}")


@dataclasses.dataclass(frozen=True)
class Language:
    """English, unless a corpus's words are given."""

    function_words: Container[str] = english.FUNCTION_WORDS | english.CHAT_WORDS
    words: Container[str] | None = None  # all that are known, where there is such a list

    def is_foreign(self, text: str) -> bool:
        # "Casa de la Mesa" is a name, and says nothing of the sentence around it.
        words = _WORD.findall(_NAME.sub("", text.replace("’", "'")).lower())
        others = (OTHER_FUNCTION_WORDS | english.FUNCTION_WORDS) & set(words)
        native = {word for word in words if word in self.function_words}
        if len(others - native) > len(native - english.ALSO_FOREIGN) + 1:
            return True
        if native:
            return False
        unknown = [word for word in words if not self._knows(word)]
        if len(unknown) <= len(words) / 2:
            return False
        is_other_script = not any(map(_LATIN.search, unknown))
        return is_other_script or bool(others) or len(unknown) == len(words) > 2

    def _knows(self, word: str) -> bool:
        if self.words is None:
            return bool(_LATIN.search(word)) and word not in OTHER_FUNCTION_WORDS
        # A script without spaces is known character by character.
        return word in self.words or (not _LATIN.search(word) and word[0] in self.words)
