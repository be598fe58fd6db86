"""Turns files and pipes into lines of text."""

import codecs
import copy
import itertools
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import BinaryIO

import webencodings
from etils import epath

from stx_jax.errors import UsageError, option

BOM = "\ufeff"
A_TABLE = f"a table. Give it as {option('table')}, with {option('text_column')}"
_CHUNK_BYTES = 1 << 16
_NOT_TEXT = {
    **dict.fromkeys(
        (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"),
        "a spreadsheet. Save it as CSV UTF-8 (File > Save As) and pass that file.",
    ),
    **dict.fromkeys(
        (".docx", ".doc", ".odt", ".rtf", ".pages", ".pdf"),
        "a document. Save it as plain text (UTF-8) and pass that file.",
    ),
    **dict.fromkeys((".zip", ".gz", ".bz2", ".xz", ".zst", ".7z"), "compressed. Unpack it first."),
    **dict.fromkeys((".arrow", ".feather"), "a binary table. Export it as Parquet or CSV first."),
    ".parquet": A_TABLE + ".",
}


class EncodingError(UsageError):
    """Bytes are not text in the encoding that was named, or the name is unknown."""


def iter_lines(source: epath.PathLike | BinaryIO, encoding: str = "utf-8") -> Iterator[str]:
    """Streams the lines of a file or pipe, blank ones too, without their line ends.

    Only a line feed ends a line. A byte-order mark overrides `encoding`.
    """
    lines = iter_raw_lines(source, encoding)
    bare = (line if number else line.removeprefix(BOM) for number, line in enumerate(lines))
    return (line.rstrip("\r\n") for line in bare if line)


def iter_raw_lines(
    source: epath.PathLike | BinaryIO, encoding: str = "utf-8", name: str | None = None
) -> Iterator[str]:
    """The same lines with their ends, the first with its byte-order mark. Errors say `name`."""
    return _lines(_chunks(source), codec_named(encoding), name or source_name(source))


def decode(
    chunks: Iterable[bytes], codec: webencodings.Encoding
) -> tuple[Iterator[str], webencodings.Encoding]:
    """The text and its encoding. A byte-order mark overrides `codec`, and stays in the text.

    Invalid bytes become surrogates, so that the text before them is not lost.
    """
    unmarked = copy.copy(codec)  # comes back as the one in use, unless there is a mark
    texts, used = webencodings.iter_decode(chunks, unmarked, "surrogateescape")
    return itertools.chain([] if used is unmarked else [BOM], texts), used


def read_bytes(source: epath.PathLike | BinaryIO, limit: int) -> bytes:
    content = bytearray()
    for chunk in _chunks(source):
        content += chunk
        if len(content) > limit:
            raise UsageError(f"{source_name(source)} is over {limit:,} bytes, the limit. Split it.")
    return bytes(content)


def source_name(source: epath.PathLike | BinaryIO) -> str:
    return str(source) if isinstance(source, str | PathLike) else "the input"


def read_lines(path: epath.PathLike, encoding: str = "utf-8") -> list[str]:
    return list(iter_lines(path, encoding))


def read_sentences(path: epath.PathLike, encoding: str) -> list[str]:
    """`read_lines`, of a file that may not be empty."""
    lines = read_lines(path, encoding)
    if not any(map(str.strip, lines)):
        raise UsageError(f"{path} is empty. Put one sentence on each line.")
    return lines


def codec_named(label: str) -> webencodings.Encoding:
    """Takes the web's names for encodings and Python's. As on the web, Latin-1 is Windows-1252."""
    try:
        if known := webencodings.lookup(label):
            return known
        "a".encode(label)  # refuses base64
        codec = codecs.lookup(label)
        return webencodings.lookup(codec.name) or webencodings.Encoding(label, codec)
    except (LookupError, ValueError):
        raise EncodingError(
            f"Unknown encoding {label!r}. Give {option('encoding')} a name such as utf-8, "
            "windows-1252, utf-16le, gbk or shift_jis."
        ) from None


def existing_file(source: epath.PathLike) -> epath.Path:
    path = epath.Path(source).expanduser()
    try:
        if not path.exists():
            raise UsageError(f"There is no file {source}. Check the path.")
        if path.is_dir():
            raise UsageError(f"{source} is a folder. Name a text file in it.")
    except OSError as error:
        raise _unreadable(path, error) from None
    return path


def _unreadable(path: epath.Path, error: OSError) -> UsageError:
    return UsageError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.")


def _chunks(source: epath.PathLike | BinaryIO) -> Iterator[bytes]:
    if not isinstance(source, str | PathLike):
        return _stream_chunks(source)
    path = existing_file(source)
    if what := _NOT_TEXT.get(path.suffix.lower()):
        raise UsageError(f"{source} is {what}")
    return _file_chunks(path)


def _file_chunks(path: epath.Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as stream:
            yield from _stream_chunks(stream)  # type: ignore[arg-type]
    except OSError as error:
        raise _unreadable(path, error) from None


def _stream_chunks(stream: BinaryIO) -> Iterator[bytes]:
    read = getattr(stream, "read1", stream.read)  # read1 does not wait for a full chunk
    while chunk := read(_CHUNK_BYTES):
        yield chunk


def _lines(chunks: Iterator[bytes], codec: webencodings.Encoding, name: str) -> Iterator[str]:
    number = 1
    try:
        texts, codec = decode(chunks, codec)
        for line in _split(texts):
            line.encode()  # fails on a surrogate
            yield line
            number += 1
    except UnicodeError:
        raise EncodingError(
            f"{name}, line {number}: bytes that are not valid {codec.name}. Save it as UTF-8 text "
            f"or CSV, or name its encoding, as in {option('encoding', 'windows-1252')}."
        ) from None


def _split(texts: Iterable[str]) -> Iterator[str]:
    unfinished: list[str] = []
    for text in texts:
        *lines, rest = text.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield from (line + "\n" for line in lines)
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield last
