"""The passages that a mail's sender wrote: no quotation, attribution or signature."""

import bisect
import dataclasses
import itertools

import regex

from stx_jax.formats.documents.html import Attributes, read_html
from stx_jax.formats.documents.masks import unmasked
from stx_jax.formats.documents.passages import Passage, PassageBuilder
from stx_jax.formats.documents.templates import mask_templates
from stx_jax.text import english
from stx_jax.text.structure import prose_sentences

# A mail's client writes these in the language of its menus, whatever that of the mail.
_FROM = r"From|Von|De|Da|Van|Från|Fra|Od|От|Lähettäjä|Kimden|发件人|寄件者|差出人|보낸 사람"
_ORIGINAL = (
    r"Origin|Forward|Reply|Ursprüng|Ursprung|Weitergeleit|transféré|reenviado|encaminhada"
    r"|inoltrato|Oorspronkelijk|Doorgestuurd|wrote|сообщение|原始|转发|メッセージ"
)
_WROTE = r"(?:wrote|writes|écrit|escribió|escreveu|scritto|写道|(?:schrieb|schreef|skrev).{0,200})"
_HEADER = r"\*?\p{L}[\p{L} -]{0,15}[:：]"
_DATED = r"(?:On|Le|Am|El|Em|Il|Op|Den) .{0,200}?"
# From here on, it is a signature or someone else's mail.
_THE_REST = regex.compile(
    rf"^(?:-- ?\r?$| *-{{2,}}+[^\n]{{0,200}}(?:{_ORIGINAL})[^\n]{{0,40}}--"
    r"|-{2,}+ ?(?:Original|Forwarded) message|-----BEGIN PGP |Begin forwarded message"
    r"|Sent (?:from (?:my|Mail|Outlook|Yahoo)|with Proton|via the) |Get Outlook for "
    rf"|\*?(?:{_FROM}) ?[:：].*+\n(?:.*+\n)?{_HEADER}.*+\n{_HEADER}"
    r"|\*?From:.*+\n\*?(?:Sent|Date|To):"
    rf"|{_DATED}(?:\d:\d\d|@).{{0,200}}?(?:\n.{{0,200}}?)?{_WROTE} ?:\s*+(?![>|])"  # with no marks
    r"|From \S+ .{0,200}\d:\d\d.*+\n[\w-]+: )",  # the next mail of an mbox
    regex.I | regex.M,
)
# A sign-off above a name starts a signature, and only a postscript ends it.
_SIGNATURE = regex.compile(
    rf"^(?i:{english.SIGN_OFF}),?\s*\n *(?:\p{{Lu}}[\p{{L}}'’-]*+(?:(?<!\w\w)\.)? ?){{1,4}}\r?$"
    r"(?s:.*?)(?=^(?i:p\.? ?s)\b|\Z)",
    regex.M,
)
_UNTOUCHED = regex.compile(r"\ufeff?\s*+(?:[>|]|--|\W*+$)")
_ATTRIBUTION = regex.compile(rf"{_WROTE}\s?[:：]\s*$")
_ATTRIBUTION_START = regex.compile(rf"{_DATED}\d")
_CODE = regex.compile(r" {4}|\t")
# What clients call the elements that hold a quotation or a signature.
_OTHERS = regex.compile(
    r"quote|signature|\bsig\d*\b|__sig_|gmail_attr|cite-prefix|forward-container|zmail_extra"
    r"|reply-?section|reference-message|olk_src_body|original-?(?:message|content)",
    regex.I,
)
# Outlook and Zimbra put a mark before those, and no element around them.
_MARK_OF_THE_REST = regex.compile(
    r"<(?:div|hr|a)\s[^<>]{0,300}?(?:divRplyFwdMsg|appendonsend|stopSpelling|zwchr|_MailAutoSig"
    r"|_MailOriginal|border-top:\s*solid\s+#(?:E1E1E1|B5C4DF)\s+1\.0pt)",
    regex.I,
)


def read_letter(source: str, joins_lines: bool = False) -> list[Passage]:
    """With `joins_lines`, a space that ends a line only says that the next goes on from it."""
    text = mask_templates(source)
    lines = text.split("\n")
    starts = list(itertools.accumulate((len(line) + 1 for line in lines), initial=0))
    margins = _margins(text)
    builder, passages = PassageBuilder(str), []
    for is_senders, group in itertools.groupby(range(len(lines)), margins.__contains__):
        block = [(lines[i].removesuffix("\r"), starts[i], margins.get(i, 0)) for i in group]
        if not is_senders or all(_CODE.match(line) and not first for line, _, first in block):
            continue
        for line, start, first in block:
            if first:
                passages += builder.finish()
            goes_on = joins_lines and line.endswith(" ")
            last = len(line) - 1 if goes_on else len(line.rstrip())
            builder.literal(line[first:last], start + first)
            if not goes_on:
                builder.space(start + last, start + len(line) + 1)
        passages += builder.finish()
    return unmasked(passages, source)


def read_html_letter(source: str) -> list[Passage]:
    """Beside what its markup sets apart, the page's lines are judged as a plain letter's are."""
    end = mark.start() if (mark := _MARK_OF_THE_REST.search(source)) else len(source)
    passages = read_html(source[:end], _is_not_the_senders)
    lines: list[str] = []
    places, last = [], 0  # of each line: its index, its passage, and where it starts in that
    for number, passage in enumerate(passages):
        if _OTHERS.search(source, last, passage.segments[0].places[0]):
            lines.append(">")
        last = passage.segments[-1].places[-1]
        for start, end in itertools.pairwise([0, *_breaks(passage, source), len(passage.text)]):
            places.append((len(lines), number, start, end))
            lines.append(passage.text[start:end].replace("\xa0", " ").rstrip())
    margins, gaps = _margins("\n".join(lines)), [list(passage.gaps) for passage in passages]
    for index, number, start, end in places:
        if index not in margins:
            gaps[number].append((start, end))
        elif margins[index]:  # no sentence runs on into a list's next item
            gaps[number].append((start, start + margins[index]))
    return [dataclasses.replace(p, gaps=spans) for p, spans in zip(passages, gaps, strict=True)]


def _margins(text: str) -> dict[int, int]:
    """The lines of the sender's own prose, each with the width of its marker or greeting."""
    text = text[: rest.start()] if (rest := _THE_REST.search(text)) else text
    text = _SIGNATURE.sub(lambda found: regex.sub(".", " ", found[0]), text)
    lines, sentences = text.split("\n"), prose_sentences(text)
    margins: dict[int, int] = {}
    end = -1
    for index, line in enumerate(lines):
        start, end = end + 1, end + 1 + len(line)
        after = bisect.bisect_right(sentences, start, key=lambda span: span[1])
        first = sentences[after][0] if after < len(sentences) else end
        if _ATTRIBUTION.search(line[-200:]):
            is_wrapped = index and _ATTRIBUTION_START.match(lines[index - 1])
            if is_wrapped and not _ATTRIBUTION_START.match(line):
                margins.pop(index - 1, None)
        elif first < end and not _UNTOUCHED.match(line):
            marker = text[start:first]
            margins[index] = len(marker) if marker.strip() and "{" not in marker else 0
    return margins


def _breaks(passage: Passage, source: str) -> list[int]:
    """Where a line starts after a `<br>`, which is in the markup around some space."""
    segments = passage.segments
    return [
        space.end
        for before, space, after in zip(segments, segments[1:], segments[2:], strict=False)
        if space.fixed and "<br" in source[before.places[-1] : after.places[0]].lower()
    ]


def _is_not_the_senders(tag: str, attributes: Attributes) -> bool:
    names = (attributes.get(key, "") for key in ("class", "id", "name", "data-marker"))
    return any(map(_OTHERS.search, [tag, *names]))
