import io
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stx_jax.errors import UsageError
from stx_jax.formats.readers import iter_lines, read_lines

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
line = st.text(st.sampled_from('ab ,\t"é汤😀\u2028\x0c\x85\u010a\u0a0d'), max_size=8)


class Trickle(io.BytesIO):
    def __init__(self, content, size):
        super().__init__(content)
        self.size = size

    def read1(self, _):
        return self.read(self.size)


@quick
@given(
    st.lists(line, max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([("utf-8", ""), *((f"utf-{n}", "\ufeff") for n in ("8", "16-le", "16-be"))]),
    st.integers(1, 9),
    st.booleans(),
)
def test_lines_survive_every_way_of_saving(lines, end, saved, size, last_end):
    text = "".join(line + end for line in lines)
    if lines and lines[-1] and not last_end:
        text = text.removesuffix(end)
    assert list(iter_lines(Trickle((saved[1] + text).encode(saved[0]), size))) == lines


@quick
@given(st.lists(line, max_size=6), st.integers(1, 40))
def test_invalid_bytes_are_named_after_the_good_lines(lines, size):
    content = "".join(line + "\n" for line in lines).encode() + b"caf\xe9\nmore\n"
    stream = iter_lines(Trickle(content, size))
    assert [next(stream) for _ in lines] == lines
    with pytest.raises(UsageError, match=rf"the input, line {len(lines) + 1}: .*`encoding="):
        next(stream)


@pytest.mark.parametrize("first", ["no", "a longer line"])
def test_a_line_is_given_while_the_pipe_is_open(first):
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, False)  # waiting for more would look like the end of the input
    with os.fdopen(read_end, "rb") as source, os.fdopen(write_end, "wb", buffering=0) as sink:
        lines = iter_lines(source)
        for text in (first, "", "next"):
            sink.write(text.encode() + b"\n")
            assert next(lines) == text


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "utf-16le", "utf-8-sig", "cp850"])
def test_a_named_encoding_is_used(encoding):
    assert list(iter_lines(io.BytesIO("café\n".encode(encoding)), encoding)) == ["café"]


@pytest.mark.parametrize("encoding", ["latin1", "Latin-1", "iso8859_1"])
def test_latin_1_has_curly_quotes_however_it_is_spelt(encoding):
    assert list(iter_lines(io.BytesIO(b"It\x92s"), encoding)) == ["It’s"]


@pytest.mark.parametrize(
    ("name", "content", "encoding", "message"),
    [
        ("missing.txt", None, "utf-8", "no file"),
        (".", None, "utf-8", "is a folder"),
        ("a.txt", b"a", "klingon", "Unknown encoding"),
        ("a.txt", b"a", "base64", "Unknown encoding"),
        ("a.XLSX", b"a", "utf-8", "Save it as CSV"),
        ("renamed.csv", b"PK\x03\x04\xa7\x8c", "utf-8", "line 1: .* Save it as UTF-8 text or CSV"),
        ("a.txt", "one\ntwo".encode("utf-16")[:-1], "utf-8", "line 2: .* not valid utf-16le"),
    ],
)
def test_bad_files_are_refused(tmp_path, name, content, encoding, message):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read_lines(tmp_path / name, encoding)
