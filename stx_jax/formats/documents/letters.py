"""The passages that a mail's sender wrote: no quotation, attribution or signature."""

import itertools
import re

from stx_jax.formats.documents.html import Attributes, read_html
from stx_jax.formats.documents.passages import Passage, PassageBuilder

# From here on, it is a signature or someone else's mail.
_THE_REST = re.compile(
    r"^(?:-- ?\r?$|-{2,} ?(?:Original|Forwarded) message|-----BEGIN PGP |Begin forwarded message"
    r"|Sent from my |Get Outlook for |From: .*\n(?:Sent|Date|To): "
    r"|From \S+ .*\d:\d\d.*\n[\w-]+: )",  # the next mail of an mbox
    re.I | re.M,
)
_UNTOUCHED = re.compile(r"\ufeff?\s*(?:[>|]|--|\W*$)")
_ATTRIBUTION = re.compile(r"(?:wrote|writes|écrit|schrieb.*|escribió|scritto|schreef.*)\s?:\s*$")
_ATTRIBUTION_START = re.compile(r"(?:On|Le|Am|El|Il|Op) .*\d")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])[ \t]+")
_CODE = re.compile(r" {4}|\t")
_OTHERS = re.compile(
    r"gmail_(?:quote|attr|signature)|moz-(?:signature|cite-prefix|forward-container)|yahoo_quoted"
    r"|protonmail_(?:quote|signature_block)|^(?:x_)?(?:applemail)?signature$"
)
_OUTLOOK_REPLY = re.compile(r"""<div[^<>]{0,300}\bid=["']?(?:x_)?divRplyFwdMsg""", re.I)


def read_letter(source: str, joins_lines: bool = False) -> list[Passage]:
    """With `joins_lines`, a space that ends a line only says that the next goes on from it."""
    end = rest.start() if (rest := _THE_REST.search(source)) else len(source)
    lines = source[:end].split("\n")
    starts = list(itertools.accumulate((len(line) + 1 for line in lines), initial=0))
    untouched = [bool(_UNTOUCHED.match(line)) for line in lines]
    for index, line in enumerate(lines):
        if _ATTRIBUTION.search(line[-200:]):
            untouched[index] = True
            if index and not _ATTRIBUTION_START.match(line):
                untouched[index - 1] |= bool(_ATTRIBUTION_START.match(lines[index - 1]))
    builder, passages = PassageBuilder(str), []
    for skipped, group in itertools.groupby(range(len(lines)), untouched.__getitem__):
        block = [(lines[index].removesuffix("\r"), starts[index]) for index in group]
        if skipped or all(_CODE.match(line) and not _BULLET.match(line) for line, _ in block):
            continue
        for line, start in block:
            if bullet := _BULLET.match(line):
                passages += builder.finish()
            first = bullet.end() if bullet else 0
            goes_on = joins_lines and line.endswith(" ")
            last = len(line) - 1 if goes_on else len(line.rstrip())
            builder.literal(line[first:last], start + first)
            if not goes_on:
                builder.space(start + last, start + len(line) + 1)
        passages += builder.finish()
    return passages


def read_html_letter(source: str) -> list[Passage]:
    end = reply.start() if (reply := _OUTLOOK_REPLY.search(source)) else len(source)
    return read_html(source[:end], leaves=_is_not_the_senders)


def _is_not_the_senders(tag: str, attributes: Attributes) -> bool:
    names = f"{attributes.get('class', '')} {attributes.get('id', '')}".split()
    return tag == "blockquote" or any(map(_OTHERS.search, names))
