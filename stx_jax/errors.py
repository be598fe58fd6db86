"""The errors that commands report in a line or two, with no traceback."""

import difflib
import re
from collections.abc import Callable, Iterable

# Unicode keeps these noncharacters for a program's own use, so no text has them.
_OPTION = re.compile("\ufdd0([^\ufdd1]*)\ufdd1([^\ufdd2]*)\ufdd2")
Spelling = Callable[[str, str], str]  # of an option's name and its value, which may be empty


def option(name: str, value: object = "") -> str:
    """Stands in a message for an option, by its name in Python, until a front end spells it."""
    return f"\ufdd0{name}\ufdd1{value}\ufdd2"


def as_keyword(name: str, value: str) -> str:
    if not value:
        return f"`{name}`"
    literal = value if value.isdecimal() else f'"{value}"'
    field = name.removeprefix("config.")
    return f"`{name}={literal}`" if field == name else f'`config={{"{field}": {literal}}}`'


class _Explained(Exception):
    """`message` is for quoting in another error, and `str` spells its options as Python does."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    @property
    def options(self) -> list[str]:
        return [name for name, _ in _OPTION.findall(self.message)]

    def spelt(self, spelling: Spelling) -> str:
        return _OPTION.sub(lambda match: spelling(*match.groups()), self.message)

    def __str__(self) -> str:
        return self.spelt(as_keyword)


class UsageError(_Explained, ValueError):
    """A mistake that the user can mend. The message names the cause and the way out."""


class DamageError(UsageError):
    """A stored file is lost, or is not what was written. The message names it."""


class TrainingError(_Explained, RuntimeError):
    """Training cannot go on. The checkpoints already written are intact."""


def unknown(kind: str, name: object, allowed: Iterable[str]) -> UsageError:
    """The error for a name that is not among `allowed`."""
    names = list(allowed)
    close = difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return UsageError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


def is_out_of_memory(error: BaseException) -> bool:
    """XLA raises one type while it compiles and another once the program has run before."""
    said = str(error)
    is_xla = "RESOURCE_EXHAUSTED" in said or "out of memory" in said.lower()
    return isinstance(error, MemoryError) or (is_xla and not isinstance(error, _Explained))


def first_line(error: BaseException) -> str:
    """Of a library's error, short enough to quote. A long one often has its cause at the end."""
    line = (str(error).strip() or type(error).__name__).splitlines()[0]
    line = line.partition(" [source locations=")[0]  # TensorStore's, which would hide the cause
    return line if len(line) <= 200 else f"{line[:60]} ... {line[-120:]}"
