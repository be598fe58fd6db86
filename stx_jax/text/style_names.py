"""What a style may be called, given that its name becomes part of file names."""

import unicodedata
from collections.abc import Collection

import regex

from stx_jax.errors import UsageError

MAX_STYLES = 64
MAX_NAME_BYTES = 80
_UNSAFE = regex.compile(r'[./\\:*?"<>|{}\p{Cc}\p{Cs}\p{Zl}\p{Zp}]')


def fold(name: str) -> str:
    """The spelling under which headers and labels are compared: no case, no stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def safe_name(label: str) -> str:
    """A table's label as a style name."""
    return _UNSAFE.sub("_", label)


def check_style_names(styles: Collection[str]) -> None:
    if len(styles) > MAX_STYLES:
        raise UsageError(f"{len(styles)} styles are more than the limit of {MAX_STYLES}.")
    seen: dict[str, str] = {}
    for style in styles:
        if not style or style != style.strip() or _UNSAFE.search(style):
            raise UsageError(
                f"The style name {style[:MAX_NAME_BYTES]!r} cannot be part of a file name. "
                "Use letters, digits, '-' and '_'."
            )
        if len(style.encode()) > MAX_NAME_BYTES:
            raise UsageError(
                f"The style name {style[:40]!r}... is over {MAX_NAME_BYTES} bytes. Shorten it."
            )
        if fold(style) in seen:
            raise UsageError(
                f"The styles {seen[fold(style)]!r} and {style!r} differ only in letter case or "
                "spacing. Rename one."
            )
        seen[fold(style)] = style
