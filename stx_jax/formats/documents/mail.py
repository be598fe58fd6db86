"""Finds the bodies of a MIME message, and puts edits back through their encodings.

A message is bytes. As a string, those that are not UTF-8 are the surrogates of `surrogateescape`.
"""

import binascii
import contextlib
import dataclasses
import email.parser
import email.policy
import functools
import logging
import re
from collections.abc import Callable, Iterator
from email.message import Message

from stx_jax.errors import UsageError
from stx_jax.formats.documents.letters import read_html_letter, read_letter
from stx_jax.formats.documents.parts import Part
from stx_jax.formats.documents.passages import check_depth
from stx_jax.formats.readers import EncodingError, codec_named, decode
from stx_jax.text.edits import Edit, Span, apply_edits

MAX_DEPTH = 16
MAX_PARTS = 1000
BREAKS_DKIM = "the rewrite breaks the mail's DKIM signature"
_DKIM = re.compile(r"\ufeff?(?:[^\r\n].*\n)*?(?:DKIM|ARC-Message|DomainKey)-Signature ?:", re.I)
_MAX_HEADER_CHARACTERS = 2000
_PRINTABLE_LINE = re.compile(rb"(?:=[ \t]*\r?\n|[^\n])*+\n?")  # with its soft breaks
_LINE = re.compile(rb"[^\n]*\n?")

_log = logging.getLogger(__name__)


def mail_parts(source: str) -> list[Part]:
    start, parts = int(source.startswith("\ufeff")), []
    flags = (BREAKS_DKIM,) if _DKIM.match(source) else ()
    for count, (headers, first, last) in enumerate(_leaves(source, start, len(source), 0), 1):
        if count > MAX_PARTS:
            raise UsageError(f"The mail has over {MAX_PARTS:,} parts, which is the limit.")
        is_attached = headers.get_content_disposition() == "attachment" or headers.get_filename()
        if headers.get_content_type() in ("text/plain", "text/html") and not is_attached:
            try:
                parts.append(_Body(headers, source[first:last], first).part(flags))
            except (EncodingError, LookupError, UnicodeError, binascii.Error):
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
    for name in ("Content-Type", "Content-Transfer-Encoding"):
        if name in headers:
            headers.replace_header(name, _without_comments(name, headers[name]))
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


def _without_comments(name: str, value: str) -> str:
    """Only the newer parser of `email` knows comments, and it is slow and fails on odd headers."""
    if "(" in value and len(value) <= _MAX_HEADER_CHARACTERS:
        with contextlib.suppress(IndexError, ValueError, RecursionError):
            header = email.policy.default.header_fetch_parse(name, value)
            kind = header.content_type if name == "Content-Type" else header.cte
            return kind + "".join(str(header).partition(";")[1:])
    return value


@dataclasses.dataclass
class _Body:
    headers: Message
    written: str
    start: int

    def __post_init__(self) -> None:
        self.raw = self.written.encode("utf-8", "surrogateescape")
        self.transfer = self.headers.get("Content-Transfer-Encoding", "7bit").strip().lower()
        unwrap: dict[str, Callable[[bytes], bytes]] = {
            "base64": binascii.a2b_base64,
            "quoted-printable": _unquoted,
        }
        if self.transfer not in (*unwrap, "7bit", "8bit", "binary"):
            raise LookupError(f"unknown transfer encoding {self.transfer!r}")
        self.content = unwrap.get(self.transfer, bytes)(self.raw)
        label = self.headers.get_content_charset()
        texts, used = decode([self.content], codec_named(label or "utf-8"))
        self.text, self.codec = "".join(texts), used.codec_info.name.removesuffix("-sig")
        self.is_ascii = label in (None, "", "us-ascii", "ascii")
        self.is_7bit = self.transfer == "7bit" and self.raw.isascii()
        self.is_html = self.headers.get_content_subtype() == "html"

    def part(self, flags: tuple[str, ...]) -> Part:
        joins_lines = str(self.headers.get_param("delsp", "")).lower() == "yes"
        plain = functools.partial(read_letter, joins_lines=joins_lines)
        self._encoded(self.text)  # what was read can be written
        read = read_html_letter if self.is_html else plain
        return Part(self.text, read, self._edits, self._spell, flags, self._locate)

    def _locate(self, span: Span) -> Span:
        """An encoded body does not hold its text as characters, so only its whole has a place."""
        start, end = span if self.text == self.written else (0, len(self.written))
        return self.start + start, self.start + end

    def _encoded(self, text: str) -> bytes:
        return text.encode(self.codec, "surrogateescape")

    def _spell(self, text: str) -> str | None:
        written = text.encode(self.codec, "xmlcharrefreplace")
        if self.is_ascii or (self.is_7bit and not written.isascii()):
            written = text.encode("ascii", "xmlcharrefreplace").decode().encode(self.codec)
        spelt = written.decode(self.codec)
        return spelt if self.is_html or spelt == text else None

    def _edits(self, edits: list[Edit]) -> list[Edit]:
        # Some charsets can write a text in several ways, and a line that stays keeps its own.
        old, new = (_LINE.findall(self._encoded(apply_edits(self.text, e))) for e in ([], edits))
        known = dict(zip(old, _LINE.findall(self.content), strict=False))
        content = b"".join(known.get(line, line) for line in new)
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
