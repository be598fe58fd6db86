"""Users' text, made harmless in a terminal, a table's row or a picture's label."""

import re

LAYOUT = "\t\n"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, but: str = "") -> str:
    """With control characters spelt out, `but` for these."""
    return _CONTROL.sub(lambda m: m.group() if m.group() in but else ascii(m.group())[1:-1], text)
