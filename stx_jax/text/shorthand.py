"""Text-speak that has only one reading, which a network may not know."""

import regex

_ENTRIES = """b4:before gr8:great l8:late l8r:later w8:wait m8:mate some1:someone any1:anyone
    2day:today 2nite:tonight tonite:tonight 2moro:tomorrow tmrw:tomorrow tmr:tomorrow
    pls:please plz:please thx:thanks ppl:people abt:about cuz:because coz:because msg:message
    cant:can't dont:don't didnt:didn't doesnt:doesn't isnt:isn't wasnt:wasn't havent:haven't
    hasnt:hasn't couldnt:couldn't wouldnt:wouldn't thats:that's whats:what's youre:you're"""
_WORDS = dict(entry.split(":") for entry in _ENTRIES.split())
_WORD = regex.compile(r"\b[\p{L}\d]\p{Ll}*\d?\p{Ll}*\b")


def spelt_out(text: str) -> str:
    """A seat or a gate, such as B4, stays."""

    def whole(word: "regex.Match[str]") -> str:
        is_code = word[0].isupper()
        return word[0] if is_code else _WORDS.get(word[0].lower(), word[0])

    return _WORD.sub(whole, text)
