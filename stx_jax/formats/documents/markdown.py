"""The passages of CommonMark, with tables, strikethrough, footnotes, maths and front matter."""

import bisect
import functools
import itertools
import re
from collections.abc import Callable

import regex
from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from stx_jax.formats.documents.html import INLINE, HtmlReader
from stx_jax.formats.documents.jsx import mask_jsx
from stx_jax.formats.documents.masks import mask_raw_text, unmasked
from stx_jax.formats.documents.passages import Locate, Passage, PassageBuilder, check_depth
from stx_jax.formats.documents.templates import mask_templates

MAX_DEPTH = 64

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
# A task's box, or the line that opens an alert, an admonition or a container.
_OPENER = re.compile(r"\[[ xX]\][ \t]+|(?:\[!\w+\]|!!!|\?\?\?|:::)[^\n]*")
_CLOSER = re.compile(r"\n:::+\Z")
_SPECIAL = regex.compile(r"[\\`*_\[\]<>&#|~${}]|!$|^[-+=:]|(?<=^\d+)[.)](?= |$)")
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]]+\]")
_TAG = re.compile(r"<(/?)([\w-]+)")
_BREAK = re.compile(r"<br[\s/>]", re.I)
_LINE_OF_TAGS = regex.compile(
    r"""(?:</?[A-Za-z][\w-]*+(?=[\s/>])(?:"[^"]*+"|'[^']*+'|[^<>])*+>\s*+)++"""
)
_Rule = Callable[[StateInline, bool], bool]


def read_markdown(source: str, is_mdx: bool = False) -> list[Passage]:
    text = mask_raw_text(source.replace("\0", "\ufffd"), is_markdown=True)
    text = mask_jsx(text if is_mdx else mask_templates(text, is_markdown=True), is_mdx)
    lines = _LINE.findall(text)
    starts = list(itertools.accumulate(map(len, lines), initial=0))
    tokens, html = _parser(is_mdx).parse(text), HtmlReader(is_xml=True)
    passages, column = [], 0
    for before, token in itertools.pairwise([Token("", "", 0), *tokens]):
        check_depth(token.level, MAX_DEPTH, "lists and quotes")
        if before.type not in ("td_open", "th_open", "inline", "td_close", "th_close"):
            column = 0
        if token.type not in ("inline", "html_block") or not token.map or not token.content:
            continue
        row = token.map[0]
        if before.tag == "td" and token.type == "inline":
            locate = _in_cell(token.content, lines[row], starts[row], column)
            column = locate(len(token.content)) - starts[row]
        elif before.type == "heading_open" and before.markup.startswith("#"):
            marks = lines[row].index(before.markup) + len(before.markup)
            locate = (starts[row] + lines[row].index(token.content, marks)).__add__
        else:
            rows = slice(row, token.map[1])
            locate = _by_line(token.content, lines[rows], starts[rows])
        if token.type == "html_block":
            passages += html.read(token.content, locate)
        elif before.type != "th_open":
            depth = len(html.open)
            passages += _read_inline(token, before, locate, html)
            if not is_mdx:  # what a paragraph opens ends with it
                del html.open[depth:]
    return unmasked(passages, source)


def escape_markdown(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


@functools.cache
def _parser(is_mdx: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 4})
    parser.enable(["table", "strikethrough"]).disable(["fragments_join", "text_join"])
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_blank_lines=False)
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # no address is prose
    if is_mdx:
        parser.disable("code")
        parser.block.ruler.at("html_block", _line_of_tags, {"alt": ["paragraph", "blockquote"]})
        parser.block.ruler.at("paragraph", _indented_paragraph)
    ruler = parser.inline.ruler
    ruler.at("footnote_ref", _footnote_mark)
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        ruler.at(name, _noting_end(rule))
    return parser


def _line_of_tags(state: StateBlock, line: int, _: int, silent: bool) -> bool:
    """What JSX holds is Markdown, with no blank line before it."""
    content = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
    if (matched := bool(_LINE_OF_TAGS.fullmatch(content))) and not silent:
        token = state.push("html_block", "", 0)
        token.content, token.map, state.line = content, [line, line + 1], line + 1
    return matched


def _indented_paragraph(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Indentation means nothing in MDX, so a fence or a list as deep as a paragraph ends it."""
    outer, state.blkIndent = state.blkIndent, state.sCount[line]
    paragraph(state, line, end, silent)
    state.blkIndent = outer
    return True


def _footnote_mark(state: StateInline, silent: bool) -> bool:
    """The plugin's own rule takes quadratic time over marks that never close."""
    if mark := _FOOTNOTE.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("footnote_ref", "", 0)
        state.pos = mark.end()
    return bool(mark)


def _noting_end(rule: _Rule) -> _Rule:
    """markdown-it keeps no columns, so each rule notes where its last token ends."""

    def noting(state: StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        matched = rule(state, silent)
        if len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return matched

    return noting


def _by_line(content: str, lines: list[str], starts: list[int]) -> Locate:
    """A block's content is the ends of its lines, less the marks of the blocks around it."""
    offsets, shifts, offset = [], [], 0
    for piece, line, start in zip(content.split("\n"), lines, starts, strict=False):
        words = piece.strip(" \t")
        offsets.append(offset)
        shifts.append(start + line.rfind(words) - offset - piece.index(words))
        offset += len(piece) + 1
    return lambda at: at + shifts[bisect.bisect_right(offsets, at) - 1]


def _in_cell(content: str, line: str, start: int, column: int) -> Locate:
    """A cell's content has lost the backslash before each bar."""
    start += line.find(content.replace("|", "\\|"), column)
    bars = [match.start() for match in re.finditer(r"\|", content)]
    return lambda at: start + at + bisect.bisect_right(bars, at)


def _read_inline(inline: Token, parent: Token, locate: Locate, html: HtmlReader) -> list[Passage]:
    content, children = inline.content, inline.children or []
    builder = PassageBuilder(escape_markdown, locate)
    first = opener.end() if (opener := _OPENER.match(content)) else 0
    last = closer.start() if (closer := _CLOSER.search(content)) else len(content)
    spans, position, depth = [], 0, 0
    for token in children:
        check_depth(depth := depth + token.nesting, MAX_DEPTH, "emphases and links")
        if token.type == "text":
            end = position + len(token.content)
        elif token.tag in ("em", "strong", "s"):
            end = position + len(token.markup)
        else:
            end = position + 1 if token.type == "link_open" else token.meta["end"]
        spans.append((position, end))
        position = end
    markup = tuple(token.type for token in children if not token.type.startswith("text"))
    finish = functools.partial(builder.finish, (parent.tag, parent.level, markup), parent.tag)
    passages, index = [], 0
    while index < len(children):
        was_prose = html.in_prose
        closing = _verbatim_until(index, children, spans, content, html)
        token, (start, end) = children[index], (spans[index][0], spans[closing][1])
        if not was_prose or _is_block_tag(token, content, start, end):
            passages += finish()
        elif token.type == "text":
            builder.literal(content[max(start, first) : min(end, last)], max(start, first))
        elif start < first or end > last:
            pass
        elif token.type == "text_special":
            builder.encoded(token.content, start, end)
        elif token.tag == "br" or _BREAK.match(content, start):
            builder.space(start, end)
        elif closing > index or token.type in ("code_inline", "math_inline"):
            shown = (t.content for t in children[index : closing + 1] if t.type != "html_inline")
            builder.fixed("".join(shown), start, end)
        index = closing + 1
    return passages + finish()


def _verbatim_until(
    index: int, children: list[Token], spans: list[tuple[int, int]], content: str, html: HtmlReader
) -> int:
    """The token that ends an element that is no prose, or a link whose text is also its address."""
    if children[index].type == "link_open" and html.in_prose:
        closing = next(i for i in range(index, len(children)) if children[i].type == "link_close")
        if content[slice(*spans[closing])] in ("]", "][]") or children[index].markup == "autolink":
            return closing
    for closing in range(index, len(children)):
        if children[closing].type == "html_inline":
            html.read(children[closing].content)
        if html.in_prose:
            break
    return closing


def _is_block_tag(token: Token, content: str, start: int, end: int) -> bool:
    """A component is a block unless it has text beside it, on its outer side."""
    tag = _TAG.match(token.content) if token.type == "html_inline" else None
    if not tag or tag[2].lower() in INLINE or tag[2].lower() == "br":
        return False
    if tag[1]:
        return tag[2] in block_names or content[end : end + 1] in "\n<"
    return tag[2] in block_names or content[max(start - 1, 0) : start] in "\n>"
