"""The passages of an HTML page or fragment."""

import html.parser
import itertools
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from stx_jax.formats.documents.passages import (
    Locate,
    Passage,
    PassageBuilder,
    check_depth,
    escape_html,
)

MAX_DEPTH = 512


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


CODE = _names("code kbd q samp tt var")  # read as part of their sentence, and never changed
_RAW = _names("iframe noembed noframes script style textarea title xmp")
_SILENT = _names("math rp rt svg")  # part of a sentence, with nothing to read
_NOT_PROSE = CODE | _RAW | _SILENT | _names("datalist listing plaintext pre select template th")
_INLINE = (
    CODE
    | _SILENT
    | _names("a abbr b bdi bdo big cite data del dfn em font i img ins mark nobr o:p ruby s small")
    | _names("span strike strong sub sup time u wbr")
)
_VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
_END_IS_OPTIONAL = _names("dd dt li option p rp rt tbody td tfoot th thead tr")
_ENTITY = re.compile(r"&(?:#[0-9]{1,20}|#[xX][0-9a-fA-F]{1,20}|[a-zA-Z][a-zA-Z0-9]{0,31});?")
_COMMENT_END = re.compile(r"--!?>")
_PHP = re.compile(r"<\?(?:php|=|\s)", re.I)

Attributes = dict[str, str]
Leaves = Callable[[str, Attributes], bool]  # whether to leave an element as it is


def read_html(source: str, locate: Locate = int, leaves: Leaves | None = None) -> list[Passage]:
    reader = _Reader(source, PassageBuilder(escape_html, locate), leaves)
    # `close` would read an unfinished tag as text, in quadratic time. A browser drops it.
    reader.feed(source + "\n")
    reader.end_passage()
    return reader.passages


class _Open(NamedTuple):
    tag: str
    start: int
    is_prose: bool


class _Reader(html.parser.HTMLParser):
    CDATA_CONTENT_ELEMENTS = tuple(_RAW)  # type: ignore[assignment, misc]

    def __init__(self, source: str, builder: PassageBuilder, leaves: Leaves | None) -> None:
        super().__init__()
        self.passages: list[Passage] = []
        self._source, self._builder, self._leaves = source, builder, leaves
        self._line_starts = [0, *itertools.accumulate(len(x) + 1 for x in source.split("\n"))]
        self._open = [_Open("", 0, True)]
        self._code: list[str] = []
        self._after_break = False

    def end_passage(self) -> None:
        block = next(tag for tag, *_ in reversed(self._open) if tag not in _INLINE)
        self.passages += self._builder.finish(in_cell=block == "td")

    def handle_starttag(self, tag: str, attrs: Iterable[tuple[str, str | None]]) -> None:
        self.handle_startendtag(tag, attrs)
        if tag in _VOID:
            return
        self._end_implied_by(tag)
        named = {name: (value or "").lower() for name, value in attrs}
        is_prose = self._open[-1].is_prose and not (
            tag in _NOT_PROSE
            or named.get("translate") == "no"
            or "notranslate" in named.get("class", "").split()
            or (self._leaves and self._leaves(tag, named))
        )
        if self._open[-1].is_prose:
            self._code.clear()
        self._open.append(_Open(tag, self._offset, is_prose))
        check_depth(len(self._open) - 1, MAX_DEPTH, "elements")

    def handle_startendtag(self, tag: str, attrs: Iterable[tuple[str, str | None]]) -> None:
        if tag == "br" and not self._after_break and self._open[-1].is_prose:
            self._builder.space(self._offset, self._tag_end)
            self._after_break = True
        elif tag not in _INLINE and self._open[-1].is_prose:
            self.end_passage()

    def handle_endtag(self, tag: str) -> None:
        depth = next((i for i in range(len(self._open) - 1, 0, -1) if self._open[i].tag == tag), 0)
        if tag not in _INLINE and self._open[max(depth - 1, 0) if depth else -1].is_prose:
            self.end_passage()
        if depth:
            element = self._open[depth]
            del self._open[depth:]
            if tag in _INLINE - _SILENT and self._open[-1].is_prose and not element.is_prose:
                self._builder.fixed("".join(self._code), element.start, self._tag_end)

    def handle_data(self, data: str) -> None:
        if not self._open[-1].is_prose:
            self._code.append(data)
            return
        self._after_break &= data.isspace()
        position = self._offset
        end = position + 1 if data == "<" == self._source[position] else None
        end = end or self._source.find("<", position) % (len(self._source) + 1)
        for entity in _ENTITY.finditer(self._source, position, end):
            if (text := html.unescape(entity[0])) != entity[0]:
                self._builder.literal(self._source[position : entity.start()], position)
                self._builder.encoded(text, *entity.span())
                position = entity.end()
        self._builder.literal(self._source[position:end], position)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """`<![if mso]>` and its kin are comments to a browser, and some are errors to Python."""
        return self.parse_bogus_comment(i)

    def parse_comment(self, i: int, report: int = 1) -> int:
        """Ends where a browser ends it, whichever Python this is."""
        end = _COMMENT_END.search(self.rawdata, i + 2)
        return end.end() if end else -1

    def parse_pi(self, i: int) -> int:
        """PHP goes on past the `>` of `->`, to its `?>` or the end of the file."""
        if not _PHP.match(self.rawdata, i):
            return super().parse_pi(i)
        if self._open[-1].is_prose:
            self.end_passage()
        end = self.rawdata.find("?>", i)
        return end + 2 if end >= 0 else -1

    @property
    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    @property
    def _tag_end(self) -> int:
        return self._source.index(">", self._offset) + 1

    def _end_implied_by(self, tag: str) -> None:
        """`<li>` ends the last `<li>`, and `<td>` the last `<th>`."""
        ends = {"td", "th"} if tag in ("td", "th") else {tag} & _END_IS_OPTIONAL
        for depth in range(len(self._open) - 1, 0, -1) if ends else ():
            if (name := self._open[depth].tag) in ends:
                del self._open[depth:]
                break
            if name not in _END_IS_OPTIONAL and name not in _INLINE:
                break
