"""The errors that commands report in a line or two, with no traceback."""

import difflib
from collections.abc import Iterable


class UsageError(ValueError):
    """A mistake that the user can mend. The message names the cause and the way out."""


class DamageError(UsageError):
    """A stored file is lost, or is not what was written. The message names it."""


class TrainingError(RuntimeError):
    """Training cannot go on. The checkpoints already written are intact."""


_OURS = (UsageError, TrainingError)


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
    return isinstance(error, MemoryError) or (is_xla and not isinstance(error, _OURS))


def first_line(error: BaseException) -> str:
    """Of a library's error, short enough to quote. A long one often has its cause at the end."""
    line = (str(error).strip() or type(error).__name__).splitlines()[0]
    line = line.partition(" [source locations=")[0]  # TensorStore's, which would hide the cause
    return line if len(line) <= 200 else f"{line[:60]} ... {line[-120:]}"
