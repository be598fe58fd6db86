"""Masks the JavaScript of MDX: imports, exports, expressions and the attributes of JSX."""

import regex

from stx_jax.errors import UsageError
from stx_jax.formats.documents.masks import mask_of, masked
from stx_jax.text import icu

_MAX_UNCLOSED = 10  # each is searched to the end of the document
_START = r"""(?P<module>^import\s++(?:type\s++)?(?:["'{*]|[\w$]++(?:\s*+,\s*+[{*]|\s++from\s*+["']))
      | ^export\s++(?:[{*]|(?:default|const|let|var|function|class|async|type|interface)\b))
    | (?P<fragment></?>) | (?P<tag></?[A-Za-z][\w.$-]*+(?=[\s/>])) | \{"""
_ATTRIBUTE = regex.compile(r"""\s+|[\w:$-]+|=|"[^"]*"|'[^']*'|(?P<code>\{)|(?P<end>/?>)""")
_IN_TEMPLATE_STRING = regex.compile(r"\\.|\$(?P<open>\{)|(?P<close>`)", regex.S)
_IN_CODE = regex.compile(
    # An apostrophe after a letter, or the slashes of an address, are the text of some JSX.
    r"""(?<!\w)(?P<quote>["'])(?:\\.|(?!(?P=quote))[^\n])*+(?P=quote)
    | /\*.*?(?:\*/|\Z) | (?<!:)//[^\n]*+ | (?<=[(,=:]\ ?)/(?!>)(?:\\.|[^/\n])++/
    | (?P<open>[{(\[`]) | (?P<close>[})\]])
    | (?P<blank>(?<![=,\s]|=>)(?=[ \t\r]*+\n[ \t\r]*+\n(?:[ \t\r]*+\n)*+(?![ \t]|</)|\s*+\Z))""",
    regex.VERBOSE | regex.S,
)
_CLOSERS = {"{": "}", "(": ")", "[": "]", "`": "`"}


def mask_jsx(source: str, is_mdx: bool) -> str:
    """Tags become those of HTML. Code that never closes is an error in MDX, and else text."""
    unclosed = 0

    def code_at(start: int) -> str:
        nonlocal unclosed
        end = _end_of_code(source, start) if unclosed < _MAX_UNCLOSED else start
        if end == start and is_mdx:
            line = source[start:].partition("\n")[0][:40].strip()
            raise UsageError(
                f"The JavaScript that starts with {line!r} never closes, so it cannot be told "
                "from the prose. Close it, or write a brace that is text as \\{."
            )
        unclosed += end == start
        return source[start:end]

    def masker(found: "regex.Match[str]") -> str:
        if found["fragment"]:
            return mask_of(found[0], True)
        if not found["tag"]:
            code = code_at(found.start())
            if not code or (not is_mdx and icu.is_message(code)):
                return code or found[0]
            return mask_of(code, bool(found["module"]) or code.startswith("{/*"))
        pieces, at = [regex.sub(r"[._$]", "-", found[0])], found.end()
        while token := _ATTRIBUTE.match(source, at):
            if token["end"]:
                return "".join(pieces) + token[0]
            if not token["code"]:
                pieces.append(regex.sub(r"\s", " ", token[0]))
            elif code := code_at(at):
                pieces.append(mask_of(code, True) if source[at - 1] == "=" else " " * len(code))
            else:
                break
            at += len(pieces[-1])
        return found[0]

    return masked(source, _START, masker, is_markdown=True)


def _end_of_code(source: str, start: int) -> int:
    """Where braces close, or a blank line follows a whole import or export. Else `start`."""
    awaited, at, is_module = [""], start, source[start] != "{"
    while token := (_IN_TEMPLATE_STRING if awaited[-1] == "`" else _IN_CODE).search(source, at):
        at = max(token.end(), at + 1)
        if token["open"]:
            awaited.append(_CLOSERS[token["open"]])
        elif token["close"]:
            while token["close"] == "}" and awaited[-1] in (")", "]"):  # from the text of some JSX
                awaited.pop()
            if token["close"] == awaited[-1]:
                awaited.pop()
        if len(awaited) == 1 and (token.lastgroup == "blank" or not is_module):
            return token.end()
        if at > len(source):
            break
    return start
