"""The kinds of document, and their files."""

import codecs
import dataclasses
import functools
import io
import re
from collections.abc import Callable
from typing import BinaryIO

import webencodings
from etils import epath

from stx_jax.errors import UsageError, unknown
from stx_jax.formats.documents.html import read_html
from stx_jax.formats.documents.mail import mail_parts
from stx_jax.formats.documents.markdown import read_markdown
from stx_jax.formats.documents.parts import Part
from stx_jax.formats.readers import codec_named, decode, iter_raw_lines, read_bytes, source_name

MAX_DOCUMENT_BYTES = 50_000_000
_PARTS: dict[str, Callable[[str], list[Part]]] = {
    "mdx": lambda text: [Part(text, functools.partial(read_markdown, is_mdx=True))],
    "markdown": lambda text: [Part(text, read_markdown)],
    "html": lambda text: [Part(text, read_html)],
    "email": mail_parts,
}
_DECLARED = re.compile(rb"""<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)""", re.I)


def parts_of(text: str, markup: str) -> list[Part]:
    if markup not in _PARTS:
        raise unknown("markup", markup, [*_PARTS, "none"])
    if len(text) > MAX_DOCUMENT_BYTES:
        raise UsageError(f"The document is over {MAX_DOCUMENT_BYTES:,} characters, the limit.")
    return _PARTS[markup](text)


@dataclasses.dataclass(frozen=True)
class DocumentFile:
    text: str  # with its byte-order mark, if any
    codec: str
    errors: str

    def encoded(self, text: str) -> bytes:
        return text.encode(self.codec, self.errors)


def read_document(source: epath.PathLike | BinaryIO, markup: str, encoding: str) -> DocumentFile:
    """A byte-order mark decides the encoding, then any but the default, then a page's own word."""
    content, name = read_bytes(source, MAX_DOCUMENT_BYTES), source_name(source)
    if markup == "email" and not content.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        # Its parts name their own encodings.
        return DocumentFile(content.decode("utf-8", "surrogateescape"), "utf-8", "surrogateescape")
    declared = _DECLARED.search(content, 0, 1024) if markup == "html" else None
    if encoding == "utf-8" and declared and (named := webencodings.lookup(declared[1].decode())):
        encoding = "utf-8" if named.name.startswith("utf") else named.name
    text = "".join(iter_raw_lines(io.BytesIO(content), encoding, name))
    codec = decode([content], codec_named(encoding))[1].codec_info.name
    # Markdown and HTML both have character references, for what the encoding cannot hold.
    document = DocumentFile(text, codec.removesuffix("-sig"), "xmlcharrefreplace")
    if document.encoded(text) != content:
        raise UsageError(f"{name} would not come back the same from {codec}. Save it as UTF-8.")
    return document
