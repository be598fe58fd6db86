"""The files of Li et al. (2018): `sentiment.{train,dev,test}.{0,1}` and `reference.{0,1}`."""

import hashlib

from etils import epath

from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.pairing import read_outputs
from stx_jax.errors import UsageError
from stx_jax.formats.readers import read_lines

_SPLITS = ("train", "dev", "test")
FILE_NAMES = frozenset(f"sentiment.{split}.{label}" for split in _SPLITS for label in (0, 1))

# The published romantic captions have one comma in GBK. That very file is known by its hash.
_ROMANTIC_CAPTIONS = "405ab395e5c44d4e650636a0aefecdaed0bd13ac"
_LARGEST_CAPTIONS_BYTES = 1 << 20


def blob_id(content: bytes) -> str:
    """The id that git gives a file."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def required_files(need_train: bool) -> list[str]:
    return [f"sentiment.{'train' if need_train else 'test'}.{label}" for label in (0, 1)]


def read(folder: epath.Path, encoding: str) -> Corpus:
    train, dev, test = (_read_split(folder, split, encoding) for split in _SPLITS)
    # Only the captions share their test sentences, which are factual and have neither style.
    captions = test[0] == test[1] if test[0] else "caption" in folder.name.lower()
    styles = ("humorous", "romantic") if captions else ("negative", "positive")
    # reference.0 rewrites towards style 1, for the captions too: it holds the romantic ones.
    references = {
        (styles[label], styles[1 - label]): [read_outputs(file, test[label], encoding)]
        for label in (0, 1)
        if (file := folder / f"reference.{label}").exists()
    }
    by_style = [dict(zip(styles, split, strict=True)) for split in (train, dev, test)]
    return Corpus(styles, by_style[0], by_style[1], by_style[2], references)


def _read_split(folder: epath.Path, split: str, encoding: str) -> list[list[str]]:
    files = [folder / f"sentiment.{split}.{label}" for label in (0, 1)]
    if not any(file.exists() for file in files):
        return [[], []]
    return [_read_file(file, encoding) for file in files]


def _read_file(file: epath.Path, encoding: str) -> list[str]:
    small = file.exists() and not file.is_dir() and file.stat().length < _LARGEST_CAPTIONS_BYTES
    if small and blob_id(file.read_bytes()) == _ROMANTIC_CAPTIONS:
        encoding = "gbk"
    lines = [line.strip() for line in read_lines(file, encoding)]  # Amazon's end in a space
    if not any(lines):
        raise UsageError(f"{file} is empty. Put one sentence on each line.")
    return lines
