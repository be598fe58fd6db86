"""Turns the labels of a table or dataset into styles."""

import re
from collections.abc import Mapping, Sequence

from stx_jax.errors import UsageError, option
from stx_jax.text.style_names import MAX_STYLES, check_style_names, fold, safe_name

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?")
_WAY_OUT = f"group them into styles with {option('labels')}, such as bad=1,2 and good=4,5"


def label_key(label: object) -> str:
    """Labels match in any case and spacing, and a rating of 5.0 is 5."""
    key = fold(str(label))
    key = key.removesuffix(".").rstrip() or key
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(key)) else key


class Labels:
    """Follows `mapping`, from styles to their labels. Without one, each label is a style."""

    def __init__(self, mapping: Mapping[str, Sequence[str]] | None) -> None:
        self._mapping = mapping or {}
        self._styles: dict[str, str] = {}
        self._seen: set[str] = set()
        self._used: set[str] = set()
        check_style_names(self._mapping)
        for style, labels in self._mapping.items():
            for label in [labels] if isinstance(labels, str | int) else labels:
                if (other := self._styles.setdefault(label_key(label), style)) != style:
                    raise UsageError(
                        f"The label {label!r} is given to both {other!r} and {style!r}. Keep one."
                    )

    def style(self, label: str, alias: str = "") -> str | None:
        """The style of a row, or None if the mapping leaves its label (and `alias`) out."""
        key = label_key(label)
        if len(self._seen) < MAX_STYLES:
            self._seen.add(key)
        if not self._mapping and key not in self._styles:
            self._add(key)
        style = self._styles.get(key) or (self._styles.get(alias) if alias else None)
        if style is not None:
            self._used.add(style)
        return style

    def check_all_used(self, name: str) -> None:
        for style in self._mapping:
            if style not in self._used:
                seen = ", ".join(repr(label[:30]) for label in sorted(self._seen)[:20]) or "none"
                raise UsageError(
                    f"No row of {name} has a label that {option('labels')} gives to {style!r}. "
                    f"Its labels are: {seen}."
                )

    def _add(self, key: str) -> None:
        if len(self._styles) == MAX_STYLES:
            raise UsageError(
                f"The style column has over {MAX_STYLES} labels, the limit on styles. "
                f"Check {option('style_column')}, or {_WAY_OUT}."
            )
        style = safe_name(key)
        if style in self._styles.values():
            raise UsageError(f"Two labels would both be the style {style!r}. Rename or {_WAY_OUT}.")
        check_style_names([style])
        self._styles[key] = style
