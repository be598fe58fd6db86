"""The passages of CommonMark, with tables, strikethrough, footnotes, maths and front matter."""

import bisect
import functools
import itertools
import re
from collections.abc import Callable

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from stx_jax.formats.documents.html import CODE, read_html
from stx_jax.formats.documents.passages import Locate, Passage, PassageBuilder, check_depth

MAX_DEPTH = 64

_FRONT_MATTER = re.compile(
    r"\ufeff?(?:(---|\+\+\+)[ \t]*(?=[\r\n]+\S).*?[\r\n](?:\1|\.\.\.)[ \t]*(?:\r\n?|\n|\Z))?", re.S
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
# A task's box, or the line that opens an alert, an admonition or a container.
_OPENER = re.compile(r"\[[ xX]\][ \t]+|(?:\[!\w+\]|!!!|\?\?\?|:::|import \S.* from )[^\n]*")
_CLOSER = re.compile(r"\n:::+\Z")
_SPECIAL = regex.compile(r"[\\`*_\[\]<>&#|~${}]|!$|^[-+=:]|(?<=^\d+)[.)](?= |$)")
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]]+\]")
_TAG = re.compile(r"<(/?)(\w+)")
_UNTRANSLATED = re.compile(r"""\btranslate\s*=\s*["']?no\b|\bnotranslate\b""", re.I)
_Rule = Callable[[StateInline, bool], bool]


def read_markdown(source: str) -> list[Passage]:
    body = _FRONT_MATTER.match(source).end()  # type: ignore[union-attr]
    text = source[body:].replace("\0", "\ufffd")
    lines = _LINE.findall(text)
    starts = list(itertools.accumulate(map(len, lines), initial=body))
    tokens = _parser().parse(text)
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
            passages += read_html(token.content, locate)
        elif before.type != "th_open":
            passages += _read_inline(token, before, locate)
    return passages


def escape_markdown(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


@functools.cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 4})
    parser.enable(["table", "strikethrough"]).disable(["fragments_join", "text_join"])
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_blank_lines=False)
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # no address is prose
    ruler = parser.inline.ruler
    ruler.at("footnote_ref", _footnote_mark)
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        ruler.at(name, _noting_end(rule))
    return parser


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


def _read_inline(inline: Token, parent: Token, locate: Locate) -> list[Passage]:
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
    index = 0
    while index < len(children):
        closing = _verbatim_until(index, children, spans, content)
        token, (start, end) = children[index], (spans[index][0], spans[closing][1])
        if token.type == "text":
            builder.literal(content[max(start, first) : min(end, last)], max(start, first))
        elif start < first or end > last:
            pass
        elif token.type == "text_special":
            builder.encoded(token.content, start, end)
        elif token.tag == "br" or _tag(token) == "br":
            builder.space(start, end)
        elif closing > index or token.type in ("code_inline", "math_inline"):
            shown = (t.content for t in children[index : closing + 1] if t.type != "html_inline")
            builder.fixed("".join(shown), start, end)
        index = closing + 1
    markup = tuple(token.type for token in children if not token.type.startswith("text"))
    return builder.finish((parent.tag, parent.level, markup), in_cell=parent.tag == "td")


def _verbatim_until(
    index: int, children: list[Token], spans: list[tuple[int, int]], content: str
) -> int:
    """The token that closes code in HTML tags, or a link whose text is also its address."""
    later, tag = range(index + 1, len(children)), _tag(children[index])
    is_marked = tag not in ("", "img") and _UNTRANSLATED.search(children[index].content)
    if is_marked or tag in CODE or tag in ("script", "style", "pre", "textarea"):
        depth = 1
        for i in later:
            depth += {tag: 1, f"/{tag}": -1}.get(_tag(children[i]), 0)
            if not depth:
                return i
        return len(children) - 1
    if children[index].type == "link_open":
        closing = next(i for i in later if children[i].type == "link_close")
        if content[slice(*spans[closing])] in ("]", "][]") or children[index].markup == "autolink":
            return closing
    return index


def _tag(token: Token) -> str:
    match = _TAG.match(token.content) if token.type == "html_inline" else None
    return "".join(match.groups()).lower() if match else ""
