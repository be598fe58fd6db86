"""A user's own verdicts on rewrites, from a table."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from etils import epath
from jaxtyping import Float

from stx_jax.checks.critic.signals import Pair
from stx_jax.checks.soundness import QUESTIONS
from stx_jax.errors import UsageError, unknown
from stx_jax.formats.rows import cell_text
from stx_jax.formats.table_writer import check_row
from stx_jax.formats.tables import open_table
from stx_jax.text.style_names import fold

MAX_LABELS = 5_000
_TARGETS = ("to", "target", "target_style")
_ANSWERS = {"": math.nan} | {
    word: value
    for value, words in enumerate(("0 0.0 no n false", "1 1.0 yes y true"))
    for word in words.split()
}
_FORM = "It needs the columns source, rewrite, to, and either sound or grammar, meaning and style."


def read_labels(
    path: epath.PathLike, styles: Sequence[str], encoding: str = "utf-8"
) -> tuple[list[Pair], Float[np.ndarray, "pairs 4"]]:
    """The answers are to QUESTIONS and then "sound", with NaN where there is none."""
    table, named = open_table(path, "source", encoding), {fold(s): i for i, s in enumerate(styles)}
    pairs, labels = [], []
    for row in table.rows:
        cells = check_row(table, row).cells
        items = (
            cells.items() if isinstance(cells, Mapping) else zip(table.header, cells, strict=False)
        )
        fields = {fold(name): cell_text(cell) for name, cell in items}
        if not any(map(str.strip, fields.values())):
            continue
        where = f"{table.name}, line {row.line}"
        target = next((fields[name] for name in _TARGETS if name in fields), None)
        if target is None or "rewrite" not in fields:
            raise UsageError(f"{where}, has no {'rewrite' if target else 'target style'}. {_FORM}")
        if fold(target) not in named:
            raise UsageError(f"{where}: {unknown('style', target, styles)}")
        answers = [_answer(fields, name, where) for name in (*QUESTIONS, "sound")]
        if not np.isnan(answers).all():
            pairs.append(Pair(row.text, fields["rewrite"], named[fold(target)]))
            labels.append(_completed(*answers, where=where))
        if len(pairs) > MAX_LABELS:
            raise UsageError(f"{table.name} has over {MAX_LABELS:,} labels. A few hundred will do.")
    if not pairs:
        raise UsageError(f"{table.name} has no labelled row. {_FORM}")
    return pairs, np.array(labels)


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
