"""The passages of an HTML page or fragment."""

import functools
import html.parser
import itertools
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from stx_jax.formats.documents.masks import RAW_ELEMENTS, mask_raw_text, unmasked
from stx_jax.formats.documents.passages import Locate, Passage, PassageBuilder, check_depth
from stx_jax.formats.documents.templates import mask_templates

MAX_DEPTH = 512


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_CODE = _names("code kbd q samp tt var")  # read as part of their sentence, and never changed
_SILENT = _names("math rp rt svg")  # part of a sentence, with nothing to read
_NOT_PROSE = _CODE | _SILENT | _names("datalist listing plaintext pre select template th")
_CODE_COMPONENT = re.compile(r"code|highlighter|katex|math|mermaid|playground|snippet|terminal")
INLINE = (
    _CODE
    | _SILENT
    | _names("a abbr b bdi bdo big cite data del dfn em font i img ins mark nobr o:p ruby s small")
    | _names("span strike strong sub sup time u wbr")
)
_VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
_END_IS_OPTIONAL = _names("dd dt li option p rp rt tbody td tfoot th thead tr")
_ENTITY = re.compile(r"&(?:#[0-9]{1,20}|#[xX][0-9a-fA-F]{1,20}|[a-zA-Z][a-zA-Z0-9]{0,31});?")
_COMMENT_END = re.compile(r"--!?>")
_XHTML = re.compile(r"""\s*<\?xml|.*?xmlns=["']http://www.w3.org/1999/xhtml""", re.S)
_escape = functools.partial(html.escape, quote=False)

Attributes = dict[str, str]
Leaves = Callable[[str, Attributes], bool]  # whether to leave an element as it is


def read_html(source: str, leaves: Leaves | None = None) -> list[Passage]:
    reader = HtmlReader(bool(_XHTML.match(source[:1024].removeprefix("\ufeff"))), leaves)
    return unmasked(reader.read(mask_templates(mask_raw_text(source, False))), source)


class _Open(NamedTuple):
    tag: str
    is_prose: bool


class HtmlReader(html.parser.HTMLParser):
    """Elements stay open from one piece of HTML to the next, as they do in Markdown."""

    CDATA_CONTENT_ELEMENTS = RAW_ELEMENTS  # type: ignore[assignment, misc]

    def __init__(self, is_xml: bool, leaves: Leaves | None = None) -> None:
        super().__init__()
        self._is_xml, self._leaves = is_xml, leaves
        self.open = [_Open("", True)]

    @property
    def in_prose(self) -> bool:
        return self.open[-1].is_prose

    def read(self, source: str, locate: Locate = int) -> list[Passage]:
        self.reset()
        self._passages: list[Passage] = []
        self._source, self._builder = source, PassageBuilder(_escape, locate)
        self._line_starts = [0, *itertools.accumulate(len(x) + 1 for x in source.split("\n"))]
        self._code: list[str] = []
        self._code_start, self._after_break = 0, False
        # `close` would read an unfinished tag as text, in quadratic time. A browser drops it.
        self.feed(source + "\n")
        self._end_passage()
        return self._passages

    def _end_passage(self) -> None:
        block = next(tag for tag, _ in reversed(self.open) if tag not in INLINE)
        self._passages += self._builder.finish(block=block)

    def handle_starttag(self, tag: str, attrs: Iterable[tuple[str, str | None]]) -> None:
        if tag == "br" and not self._after_break and self.in_prose:
            self._builder.space(self._offset, self._tag_end)
            self._after_break = True
        elif tag not in INLINE and self.in_prose:
            self._end_passage()
        if tag in _VOID:
            return
        self._end_implied_by(tag)
        named = {name: (value or "").lower() for name, value in attrs}
        is_prose = self.in_prose and not (
            tag in _NOT_PROSE
            or tag in RAW_ELEMENTS
            or _CODE_COMPONENT.search(tag)
            or named.get("translate") == "no"
            or "notranslate" in named.get("class", named.get("classname", "")).split()
            or (self._leaves and self._leaves(tag, named))
        )
        if self.in_prose:
            self._code, self._code_start = [], self._offset
        self.open.append(_Open(tag, is_prose))
        check_depth(len(self.open) - 1, MAX_DEPTH, "elements")

    def handle_startendtag(self, tag: str, attrs: Iterable[tuple[str, str | None]]) -> None:
        """Outside XML, SVG and MathML a browser ignores the slash, so `<script/>` opens one."""
        self.handle_starttag(tag, attrs)
        if tag in _VOID:
            return
        is_xml = self._is_xml or any(name in ("svg", "math") for name, _ in self.open)
        if is_xml or self.in_prose:
            self.open.pop()
        elif tag in RAW_ELEMENTS:
            self.set_cdata_mode(tag)

    def handle_endtag(self, tag: str) -> None:
        depth = next((i for i in range(len(self.open) - 1, 0, -1) if self.open[i].tag == tag), 0)
        if tag not in INLINE and self.open[depth - 1].is_prose:
            self._end_passage()
        if depth:
            element = self.open[depth]
            del self.open[depth:]
            if tag in INLINE - _SILENT and self.in_prose and not element.is_prose:
                self._builder.fixed("".join(self._code), self._code_start, self._tag_end)

    def handle_data(self, data: str) -> None:
        if not self.in_prose:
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
        for depth in range(len(self.open) - 1, 0, -1) if ends else ():
            if (name := self.open[depth].tag) in ends:
                del self.open[depth:]
                break
            if name not in _END_IS_OPTIONAL and name not in INLINE:
                break
