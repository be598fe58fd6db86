"""Masks the tags of Liquid, Jinja, Hugo, Handlebars, ERB, PHP, Blade and their kin."""

import collections

import regex

from stx_jax.formats.documents.masks import mask_of, masked

# Any other pair of tags may hold code, as `highlight` and `raw` do, so what it holds is left.
_HOLDS_PROSE = regex.compile(
    r"if\w*|unless|for|case|switch|with|block|macro|call|filter|autoescape|spaceless|cache|embed"
    r"|tablerow|form|paginate|(?:block)?trans(?:late)?|(?:block|pull)?quote|note|notice|hint|tip"
    r"|info|warning|alert|callout|admonition|aside|details|expand|tabs?|steps?|cards?|columns?"
)
_NAMED_TAG = regex.compile(
    r"(?:\{\{[<%]|\{%|\{\{\{\{)[-+~]?\s*+(?P<end>end|/\s*+)?(?P<name>[\w-]*\w)"
)
# No search goes past another opening, so that time stays linear when nothing closes.
_TAG = r"""(?P<statement>
      \{%(?:(?!\{%).)*?%\} | \{\#(?:(?!\{\#).)*?\#\} | \{\*(?:(?!\{\*).)*?\*\}
    | \{\{~?!?--(?:(?!\{\{~?!?--).)*?--~?\}\} | <%(?!=)(?:(?!<%).)*?%>
    | <\?(?i:php|\s).*?(?:\?>|\Z) | </?[\#@]\w[^<>]*+>
    | \{(?:[\#:/]|@)(?:if|else|each|await|then|catch|key|html|const)\b[^{}]*+\}
    | (?<!\S)@(?P<blade>php|verbatim)\b(?:(?!@(?P=blade)).)*?@end(?P=blade)
    | (?<!\w)@(?:end|else)?(?:if|unless|for|foreach|forelse|while|switch|case|isset|section|extends
        |include|yield|component|slot|push|(?<=else))\b(?:\ ?\([^\n<]*\))?)
    | \{\{(?:"[^"\n]*+"|[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}\}
    | <%=(?:(?!<%).)*?%> | <\?=.*?(?:\?>|\Z) | \{!!(?:(?!\{!!).)*?!!\} | [$\#]\{[^{}`\n]*+\}"""
_CONTROL = regex.compile(r"\{\{[-~]?\s*(?:[#/^!<%>]|(?:if|else|end|range|with|define|block)\b)")


def mask_templates(source: str, is_markdown: bool = False) -> str:
    closings = _closings(source)

    def masker(found: "regex.Match[str]") -> str:
        if closing := closings.get(found.start()):
            last = regex.compile(r"[^{}]*+\}*").match(source, closing)
            return mask_of(source[found.start() : last.end()], True)  # type: ignore[union-attr]
        return mask_of(found[0], bool(found["statement"] or _CONTROL.match(found[0])))

    return masked(source, _TAG, masker, is_markdown)


def _closings(source: str) -> dict[int, int]:
    """From where each block of code starts to the end of the name in its closing tag."""
    closings, opened = {}, collections.defaultdict(list)
    for tag in _NAMED_TAG.finditer(source):
        if not tag["end"]:
            opened[tag["name"]].append(tag.start())
        elif opened[tag["name"]] and not _HOLDS_PROSE.fullmatch(tag["name"]):
            closings[opened[tag["name"]].pop()] = tag.end()
    return closings
