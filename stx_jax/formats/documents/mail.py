"""Finds the bodies of a MIME message, and puts edits back through their encodings.

A message is bytes. As a string, those that are not UTF-8 are the surrogates of `surrogateescape`.
"""

import binascii
import dataclasses
import email.parser
import functools
import logging
import re
from collections.abc import Callable, Iterator
from email.message import Message

from stx_jax.errors import UsageError
from stx_jax.formats.documents.letters import read_html_letter, read_letter
from stx_jax.formats.documents.parts import Part
from stx_jax.formats.documents.passages import check_depth
from stx_jax.formats.readers import codec_named
from stx_jax.text.edits import Edit, apply_edits

MAX_DEPTH = 16
MAX_PARTS = 1000
_PRINTABLE_LINE = re.compile(rb"(?:=[ \t]*\r?\n|[^\n])*+\n?")  # with its soft breaks
_LINE = re.compile(rb"[^\n]*\n?")

_log = logging.getLogger(__name__)


def mail_parts(source: str) -> list[Part]:
    start, parts = int(source.startswith("\ufeff")), []
    for count, (headers, first, last) in enumerate(_leaves(source, start, len(source), 0), 1):
        if count > MAX_PARTS:
            raise UsageError(f"The mail has over {MAX_PARTS:,} parts, which is the limit.")
        is_attached = headers.get_content_disposition() == "attachment" or headers.get_filename()
        if headers.get_content_type() in ("text/plain", "text/html") and not is_attached:
            try:
                parts.append(_Body(headers, source[first:last], first).part())
            except (LookupError, UnicodeError, binascii.Error):
                # With no word of the mail, since a service logs this too.
                _log.warning(
                    "Part %d of the mail cannot be decoded, so it is left. Its charset or its "
                    "transfer encoding is unknown or wrong.",
                    count,
                )
    return parts


def _leaves(
    source: str, start: int, end: int, depth: int, default: str = "text/plain"
) -> Iterator[tuple[Message, int, int]]:
    """Each part's headers, and where its body starts and ends. `email` keeps no offsets."""
    check_depth(depth, MAX_DEPTH, "parts")
    blank = re.compile(r"\n\r?\n").search(source, start, end)
    # The parser would decode the body's surrogates, and only its length is wanted.
    head = re.sub(r"[\ud800-\udfff]", "?", source[start : blank.end() if blank else end])
    headers = email.parser.HeaderParser().parsestr(head)
    headers.set_default_type(default)
    body = start + len(head) - len(str(headers.get_payload()))
    kind, boundary = headers.get_content_type(), headers.get_boundary()
    if kind in ("multipart/signed", "multipart/encrypted"):
        _log.warning("The mail is signed or encrypted, so it is left as it is.")
    elif not kind.startswith("multipart/") or not boundary:
        yield headers, body, end
    elif headers.get_content_disposition() != "attachment":
        inner = "message/rfc822" if kind == "multipart/digest" else "text/plain"
        marks = re.compile(rf"^--{re.escape(boundary)}(--)?[ \t]*\r?$\n?", re.M)
        first = None
        for mark in marks.finditer(source, body, end):
            if first is not None:
                last = mark.start() - 1 - source.startswith("\r\n", mark.start() - 2)
                yield from _leaves(source, first, max(first, last), depth + 1, inner)
            if mark[1]:
                return
            first = mark.end()
        if first is not None:
            yield from _leaves(source, first, end, depth + 1, inner)


@dataclasses.dataclass
class _Body:
    headers: Message
    written: str
    start: int

    def __post_init__(self) -> None:
        self.raw = self.written.encode("utf-8", "surrogateescape")
        self.transfer = self.headers.get("Content-Transfer-Encoding", "7bit").strip().lower()
        decode: dict[str, Callable[[bytes], bytes]] = {
            "base64": binascii.a2b_base64,
            "quoted-printable": _unquoted,
        }
        if self.transfer not in (*decode, "7bit", "8bit", "binary"):
            raise LookupError(f"unknown transfer encoding {self.transfer!r}")
        self.content = decode.get(self.transfer, bytes)(self.raw)
        self.charset = self.headers.get_content_charset() or "us-ascii"
        # Bytes beyond ASCII that no header owns up to are read as UTF-8, and none is added.
        is_ascii = self.charset in ("us-ascii", "ascii")
        try:
            self.codec = codec_named("utf-8" if is_ascii else self.charset).codec_info.name
        except UsageError:
            raise LookupError(f"unknown charset {self.charset!r}") from None
        if self.charset.startswith("utf-16"):  # the mark, if any, is kept as a character
            self.codec = "utf-16-le" if self.content.startswith(b"\xff\xfe") else "utf-16-be"
        self.text = self.content.decode(self.codec, "surrogateescape")
        self.adds_ascii = is_ascii or (self.transfer == "7bit" and self.raw.isascii())
        self.is_html = self.headers.get_content_subtype() == "html"

    def part(self) -> Part:
        joins_lines = str(self.headers.get_param("delsp", "")).lower() == "yes"
        plain = functools.partial(read_letter, joins_lines=joins_lines)
        self.text.encode(self.codec, "surrogateescape")  # what was read can be written
        return Part(
            self.text, read_html_letter if self.is_html else plain, self._edits, self._spell
        )

    def _spell(self, text: str) -> str | None:
        codec = "ascii" if self.adds_ascii else self.codec
        spelt = text.encode(codec, "xmlcharrefreplace").decode(codec)
        return spelt if self.is_html or spelt == text else None

    def _edits(self, edits: list[Edit]) -> list[Edit]:
        content = apply_edits(self.text, edits).encode(self.codec, "surrogateescape")
        encode = {"base64": _as_base64, "quoted-printable": _as_printable}.get(self.transfer)
        raw = encode(content, self.raw) if encode else content
        rewritten = raw.decode("utf-8", "surrogateescape")
        if self.text == self.written and rewritten == apply_edits(self.text, edits):
            return [edit.shifted(self.start) for edit in edits]
        return [Edit(self.start, self.start + len(self.written), rewritten)]


def _unquoted(raw: bytes) -> bytes:
    return binascii.a2b_qp(re.sub(rb"=[ \t]+(?=\r?\n)", b"=", raw))


def _line_end(raw: bytes) -> bytes:
    return b"\n" if b"\n" in raw and b"\r\n" not in raw else b"\r\n"


def _as_printable(content: bytes, original: bytes) -> bytes:
    """Lines that did not change keep the way they were written."""
    known = {_unquoted(line): line for line in _PRINTABLE_LINE.findall(original)}
    soft_break = b"=" + _line_end(original)

    def encoded(line: bytes) -> bytes:
        text = line.removesuffix(b"\n").removesuffix(b"\r")
        return binascii.b2a_qp(text, istext=False).replace(b"=\n", soft_break) + line[len(text) :]

    return b"".join(known.get(line) or encoded(line) for line in _LINE.findall(content))


def _as_base64(content: bytes, original: bytes) -> bytes:
    first, *others = original.split()
    encoded = binascii.b2a_base64(content, newline=False)
    width = len(first) if others else 76
    lines = (encoded[start : start + width] for start in range(0, len(encoded), width))
    return _line_end(original).join(lines) + original[len(original.rstrip()) :]
