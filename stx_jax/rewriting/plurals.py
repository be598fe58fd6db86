"""English plurals, for a glossary's phrases."""

import unicodedata

import regex

_PAIRS = """person:people child:children man:men woman:women foot:feet tooth:teeth mouse:mice
    knife:knives wife:wives life:lives leaf:leaves loaf:loaves half:halves shelf:shelves
    thief:thieves potato:potatoes tomato:tomatoes hero:heroes criterion:criteria quiz:quizzes
    salesperson:salespeople salesman:salesmen chairman:chairmen businessman:businessmen"""
_IRREGULAR = dict(pair.split(":") for pair in _PAIRS.split())
# With an s, these are no plural of themselves: they are other words, or none.
_NO_PLURAL = regex.compile(
    r"new|good|thank|mean|regard|her|y?our|their|beside|sometime|staff|personnel|clientele|feedback"
    r"|information|advice|equipment|software|luggage|furniture|fish|sheep|.*[^sui]s|.?.(?<!tv|pc|id)"
)
_NOUN = regex.compile(r"\p{Latin}+(?= (?:of|in|at|for|with) \w)|\p{Latin}+$")


def plural(phrase: str) -> str:
    """The phrase itself if it has none, or is one already."""
    composed = unicodedata.normalize("NFC", phrase.strip())
    return _NOUN.sub(lambda noun: _plural(noun[0]), composed, count=1)


def _plural(noun: str) -> str:
    word = noun.lower()
    if word in _IRREGULAR:
        return noun[0] + _IRREGULAR[word][1:]
    if _NO_PLURAL.fullmatch(word) or word in _IRREGULAR.values():
        return noun
    if word.endswith("sis"):
        return noun[:-2] + "es"
    if regex.search("[^aeiou]y$", word):
        return noun[:-1] + "ies"
    return noun + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")
