"""A user's own verdicts on rewrites, from a table."""

import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from etils import epath
from jaxtyping import Float

from stx_jax.checks.protocol import Pair
from stx_jax.checks.soundness import QUESTIONS
from stx_jax.errors import UsageError, unknown
from stx_jax.formats.tables import open_table
from stx_jax.text.style_names import fold

MAX_LABELS = 5_000
_COLUMNS = {  # and their other names, without spaces and marks
    "source": "source",
    "rewrite": "rewrite",
    "to": "to|target|(to|target)style",
    **{
        name: f"(is|same|good|right|correct)?({words})(is)?"
        "(ok|okay|kept|preserved|good|right|correct|match|matche[sd]|reached)?"
        for name, words in {
            "grammar": "grammar|grammatical|fluent|fluency",
            "meaning": "meaning",
            "style": "style",
            "sound": "sound",
        }.items()
    },
}
_ANSWERS = {"": math.nan} | {
    word: value
    for value, words in enumerate(("0 0.0 no n false", "1 1.0 yes y true"))
    for word in words.split()
}
_FORM = "It needs the columns source, rewrite, to, and either sound or grammar, meaning and style."

_log = logging.getLogger(__name__)


def read_labels(
    path: epath.PathLike, styles: Sequence[str], encoding: str = "utf-8"
) -> tuple[list[Pair], Float[np.ndarray, "pairs 4"]]:
    """The answers are to QUESTIONS and then "sound", with NaN where there is none."""
    table, named = open_table(path, "source", encoding), {fold(s): i for i, s in enumerate(styles)}
    pairs, labels = [], []
    ignored: dict[str, None] = {}
    for row, cells in table.records():
        columns = _columns(cells)
        fields = {name: table.text(row, key, cells[key]) for name, key in columns.items()}
        ignored |= {key: None for key in cells if key not in columns.values() and cells[key] != ""}
        if not any(map(str.strip, fields.values())):
            continue
        where = f"{table.name}, line {row.line}"
        target = fields.get("to")
        if target is None or "rewrite" not in fields:
            raise UsageError(f"{where}, has no {'rewrite' if target else 'target style'}. {_FORM}")
        if fold(target) not in named:
            raise UsageError(f"{where}: {unknown('style', target, styles).message}")
        answers = [_answer(fields, name, where) for name in (*QUESTIONS, "sound")]
        if not np.isnan(answers).all():
            pairs.append(Pair(fields.get("source", ""), fields["rewrite"], named[fold(target)]))
            labels.append(_completed(*answers, where=where))
        if len(pairs) > MAX_LABELS:
            raise UsageError(f"{table.name} has over {MAX_LABELS:,} labels. A few hundred will do.")
    if ignored:
        _log.warning("%s: not reading %s. %s", table.name, ", ".join(map(repr, ignored)), _FORM)
    if not pairs:
        raise UsageError(f"{table.name} has no labelled row. {_FORM}")
    return pairs, np.array(labels)


def _columns(names: Iterable[str]) -> dict[str, str]:
    """The table's own name for each column that it has. Of several, the shortest counts."""
    return {
        column: name
        for name in sorted(names, key=len, reverse=True)
        for column, pattern in _COLUMNS.items()
        if re.fullmatch(pattern, re.sub(r"[\W_]", "", name))
    }


def _answer(fields: Mapping[str, str], name: str, where: str) -> float:
    if (cell := fold(fields.get(name, ""))) not in _ANSWERS:
        raise UsageError(f"{where}: {name} is {cell[:40]!r}. Write 1 or 0, or yes or no.")
    return _ANSWERS[cell]


def _completed(*answers: float, where: str) -> list[float]:
    """With what follows from soundness being a yes to all three questions."""
    *each, sound = answers
    implied = 0.0 if 0 in each else math.prod(each)
    if sound + implied == 1:
        raise UsageError(f"{where}: sound must be 1 just when grammar, meaning and style all are.")
    return [1.0] * 4 if sound == 1 else [*each, sound if math.isnan(implied) else implied]
