"""Reads a corpus from a folder in the native layout or Li et al.'s, and writes the native one."""

import dataclasses
import re
from collections.abc import Sequence

from etils import epath

from stx_jax import storage
from stx_jax.corpora import li_layout
from stx_jax.corpora.cleaning import Skipped
from stx_jax.corpora.corpus import SPLITS, Corpus, Direction
from stx_jax.corpora.pairing import are_parallel, read_outputs
from stx_jax.corpora.pairs import with_found_pairs
from stx_jax.corpora.splits import fill_splits, unaligned, with_parallel_references
from stx_jax.errors import UsageError
from stx_jax.formats.readers import read_sentences
from stx_jax.text.style_names import check_style_names

_SPLIT_FILE = re.compile(r"(train|dev|test)\.(.+)\.txt")
_REFERENCE_FILE = re.compile(r"reference\.(.+)\.(\d+)\.txt")
_LAYOUTS = "{train,dev,test}.<style>.txt or sentiment.{train,dev,test}.{0,1}"


def read_folder(
    path: epath.PathLike,
    encoding: str = "utf-8",
    *,
    seed: int = 0,
    skipped: Skipped | None = None,
    aligned: bool = False,
) -> Corpus:
    """The corpus in a folder. Lines left out are counted in `skipped`, by reason.

    A dev or test split that the folder lacks is held out of the training lines with `seed`.
    Training lines are pairs if they plainly are, or are said to be `aligned`.
    """
    folder = epath.Path(path).expanduser()
    skipped = Skipped() if skipped is None else skipped
    names = _file_names(folder)
    if any(map(_SPLIT_FILE.fullmatch, names)):
        corpus = _read_native(folder, names, encoding)
    elif li_layout.FILE_NAMES & set(names):
        _require(folder, names, ["sentiment.train.0", "sentiment.train.1"])
        corpus = li_layout.read(folder, encoding)
    else:
        raise UsageError(f"{folder} holds no corpus. Its files must be named {_LAYOUTS}.")
    rows = corpus.train
    if aligned and len(set(map(len, rows.values()))) > 1:
        raise unaligned({style: len(lines) for style, lines in rows.items()})
    corpus = dataclasses.replace(
        corpus,
        train={style: _filled(lines, skipped) for style, lines in corpus.train.items()},
        dev={style: _filled(lines, skipped) for style, lines in corpus.dev.items()},
    )
    if not corpus.references and are_parallel(corpus.test):
        corpus = with_parallel_references(corpus)
    corpus = fill_splits(corpus, seed, skipped)
    return with_found_pairs(corpus, rows) if aligned or are_parallel(rows) else corpus


def write_folder(corpus: Corpus, path: epath.PathLike) -> None:
    """Writes the native layout, in place of any corpus that the folder held."""
    check_style_names(corpus.styles)
    folder = epath.Path(path)
    files = {
        f"{split}.{style}.txt": lines
        for split in SPLITS
        for style, lines in getattr(corpus, split).items()
        if lines
    }
    for direction, reference_sets in corpus.references.items():
        for index, lines in enumerate(reference_sets):
            files[f"reference.{corpus.direction_name(direction)}.{index}.txt"] = lines
    for name, lines in files.items():
        text = "".join(line.replace("\n", " ") + "\n" for line in lines)
        # A first character that looks like a byte-order mark survives behind a real one.
        storage.write_text(folder / name, "\ufeff" * text.startswith("\ufeff") + text)
    for name in _file_names(folder):
        if name not in files and (_SPLIT_FILE.fullmatch(name) or _REFERENCE_FILE.fullmatch(name)):
            (folder / name).unlink()


def _file_names(folder: epath.Path) -> list[str]:
    try:
        if not folder.is_dir():
            problem = "is a file, not a folder" if folder.exists() else "does not exist"
            raise UsageError(f"{folder} {problem}. Name a folder that holds {_LAYOUTS}.")
        return sorted(file.name for file in folder.iterdir())
    except OSError as error:
        raise UsageError(f"Cannot read {folder}: {error.strerror}. Check its access.") from None


def _require(folder: epath.Path, names: Sequence[str], required: Sequence[str]) -> None:
    if missing := [name for name in required if name not in names]:
        raise UsageError(f"{folder} lacks {', '.join(missing)}. Add it or name another folder.")


def _read_native(folder: epath.Path, names: list[str], encoding: str) -> Corpus:
    found = [match.groups() for name in names if (match := _SPLIT_FILE.fullmatch(name))]
    styles = tuple(sorted({style for _, style in found}))
    check_style_names(styles)
    splits = {split for split, _ in found} | {"train"}
    _require(folder, names, [f"{s}.{style}.txt" for s in sorted(splits) for style in styles])
    train, dev, test = (
        {s: read_sentences(folder / f"{split}.{s}.txt", encoding) for s in styles}
        if split in splits
        else {style: list[str]() for style in styles}
        for split in SPLITS
    )
    corpus = Corpus(styles, train, dev, test)
    return dataclasses.replace(corpus, references=_references(folder, names, corpus, encoding))


def _references(
    folder: epath.Path, names: list[str], corpus: Corpus, encoding: str
) -> dict[Direction, list[list[str]]]:
    directions = {".".join(direction): direction for direction in corpus.directions}
    directions |= {corpus.direction_name(direction): direction for direction in corpus.directions}
    references: dict[Direction, list[list[str]]] = {}
    matches = filter(None, map(_REFERENCE_FILE.fullmatch, names))
    for match in sorted(matches, key=lambda match: int(match[2])):
        if (direction := directions.get(match[1])) is None:
            form = "<source>" if len(corpus.styles) == 2 else "<source>.<target>"
            raise UsageError(
                f"{folder / match[0]} names no direction between {', '.join(corpus.styles)}. "
                f"Call it reference.{form}.<k>.txt."
            )
        lines = read_outputs(folder / match[0], corpus.test[direction[0]], encoding)
        references.setdefault(direction, []).append(lines)
    return references


def _filled(lines: Sequence[str], skipped: Skipped) -> list[str]:
    kept = [line for line in lines if line.strip()]
    if len(kept) < len(lines):
        skipped["blank"] += len(lines) - len(kept)
    return kept
