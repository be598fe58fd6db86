"""Matches references and systems' outputs to the test lines that they rewrite."""

import collections
import itertools
from collections.abc import Sequence

import regex
from etils import epath

from stx_jax.corpora.corpus import Lines
from stx_jax.corpora.splits import sentence_key
from stx_jax.errors import UsageError
from stx_jax.formats.readers import read_lines
from stx_jax.text.sentences import sentence_spans

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{N}]+")


def read_outputs(
    path: epath.PathLike, sources: Sequence[str], encoding: str = "utf-8"
) -> list[str]:
    """One rewrite for each of `sources`.

    The file has plain lines in the sources' order, or lines of source, tab and rewrite (and
    perhaps a tab and a label) in any order.
    """
    lines = read_lines(path, encoding)
    while len(lines) > len(sources) and not lines[-1].strip():
        lines.pop()
    rows = [line.split("\t") for line in lines]
    keys = {sentence_key(source) for source in sources}
    paired = sum(len(row) > 1 and sentence_key(row[0]) in keys for row in rows)
    labelled = all(len(row) == 3 and row[2].strip() in ("0", "1") for row in rows)
    has_sources = bool(rows) and (labelled or 2 * paired > len(rows))
    if len(rows) != len(sources):
        raise UsageError(
            f"{path} has {len(lines)} lines for {len(sources)} sentences. "
            "Give one line for each, in order, with a blank line where there is no rewrite."
        )
    return _join(path, rows, sources) if has_sources else lines


def _join(path: epath.PathLike, rows: list[list[str]], sources: Sequence[str]) -> list[str]:
    rewrites: dict[str, list[list[str]]] = collections.defaultdict(list)
    for row in rows:
        rewrites[sentence_key(row[0])].append(row)
    joined = []
    for number, source in enumerate(sources, 1):
        matches = rewrites[sentence_key(source)]
        if not matches:
            raise UsageError(
                f"{path} has no rewrite of test line {number}, {source[:60]!r}. "
                "Check that the file belongs to this corpus and source style."
            )
        row = next((row for row in matches if row[0].strip() == source.strip()), matches[0])
        matches.remove(row)
        joined.append(row[1] if len(row) > 1 else "")
    return joined


def are_parallel(lines: Lines) -> bool:
    """Whether line i plainly says the same thing in every style."""
    if len(lines) < 2 or len({len(style_lines) for style_lines in lines.values()}) > 1:
        return False
    return all(_match(first, second) for first, second in itertools.combinations(lines.values(), 2))


def _match(first: Sequence[str], second: Sequence[str]) -> bool:
    if len(first) < 5 or list(first) == list(second):
        return False
    left, right = (list(map(_words, lines[:1000])) for lines in (first, second))

    def overlap(shift: int) -> float:
        return sum(map(_overlap, left, right[shift:] + right[:shift])) / len(left)

    chance = sum(map(overlap, (1, 2, 3))) / 3
    return overlap(0) > max(2 * chance, chance + 0.15)


def aligned_sentences(texts: Sequence[str]) -> list[Sequence[str]]:
    """Texts that say the same, sentence beside sentence. Nothing if they do not align."""
    sides = [[text[start:end] for start, end in sentence_spans(text)] for text in texts]
    if len(set(map(len, sides))) > 1:
        return []
    for left, right in itertools.permutations([list(map(_words, side)) for side in sides], 2):
        for at, words in enumerate(left):  # one that is more like a neighbour has moved
            nearest = max(_overlap(words, other) for other in right[max(0, at - 3) : at + 4])
            if nearest > _overlap(words, right[at]) + 0.15:
                return []
    return list(zip(*sides, strict=True))


def _words(line: str) -> set[str]:
    return set(_WORD.findall(line.casefold()))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(1, len(one | other))
