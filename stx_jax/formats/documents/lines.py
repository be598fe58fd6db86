"""The passages of plain text: one for each line."""

import re

from stx_jax.formats.documents.passages import Passage, PassageBuilder

_LINE = re.compile(r"[^\n]+")
_HEADING = re.compile(r"\ufeff?#{1,6} ")
_UNDERLINE = re.compile(r"\n([=~-])\1{2,}+[ \t\r]*+$", re.M)


def read_plain(source: str) -> list[Passage]:
    builder, passages = PassageBuilder(str), []
    for line in _LINE.finditer(source):
        builder.literal(line[0], line.start())
        is_heading = _HEADING.match(line[0]) or _UNDERLINE.match(source, line.end())
        passages += builder.finish(block="h1" if is_heading else "p")
    return passages
