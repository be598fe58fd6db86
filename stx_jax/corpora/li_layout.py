"""The files of Li et al. (2018): `sentiment.{train,dev,test}.{0,1}` and `reference.{0,1}`."""

import hashlib

from etils import epath

from stx_jax.corpora.corpus import SPLITS, Corpus
from stx_jax.corpora.pairing import read_outputs
from stx_jax.formats.readers import read_sentences

FILE_NAMES = frozenset(f"sentiment.{split}.{label}" for split in SPLITS for label in (0, 1))

BLOB_IDS = {
    "amazon": {
        "reference.0": "d3639e5331a673f746a6ffe9f0deccc1e95cc6bd",
        "reference.1": "7e0f0ab8a3bfdd2079fd7c14929723ec2d2964c7",
        "sentiment.dev.0": "eee39d0f988caf3a0ef4379c2cbed3bb229f3fb1",
        "sentiment.dev.1": "b380e60b982716ef8cec8ab3e6e233583c9fe8af",
        "sentiment.test.0": "22d0e2f75fd8702ced7f9bc423f6de1bfcd25318",
        "sentiment.test.1": "8719c4ddad7e30caddc64b8242e53eadee07c41d",
        "sentiment.train.0": "fb85465678d4d1a9c02ec2107813c77bf290ffc9",
        "sentiment.train.1": "716a1737620c68250f19c31ae80195561c55a24f",
    },
    "imagecaption": {
        "reference.0": "6c4d93ec808854afbc57c75b33c111f6539395b6",
        "reference.1": "bf4e3720730bc22135da1b01d72f49bb32a45e99",
        "sentiment.dev.0": "01b932cb3f4d53b55b473eb1d5f04631b6420bab",
        "sentiment.dev.1": "bcdd35ce3521333be9229f2804b32aaff60d1054",
        "sentiment.test.0": "d46650a02a5e548a681d180a4e3c10a98c9232e0",
        "sentiment.test.1": "d46650a02a5e548a681d180a4e3c10a98c9232e0",
        "sentiment.train.0": "c0c378b07025a445310722c4a4939e1ee39d1ba0",
        "sentiment.train.1": "405ab395e5c44d4e650636a0aefecdaed0bd13ac",
    },
    "yelp": {
        "reference.0": "401cf00e34277ccc37f2449e23e60d346b46f6e1",
        "reference.1": "7969ad0b5fbc22b8609fc8e0dd4bebf70fcb8976",
        "sentiment.dev.0": "6a3b1edc58b7af4ccf8f1ebb524ae11c4d683ce5",
        "sentiment.dev.1": "42b3eb75504547c985b3dcfecace0729ab272ace",
        "sentiment.test.0": "2644815d5cff0683587f8890337761642ae8ca2b",
        "sentiment.test.1": "248f90c61f8c20cb680bc507f587ad75b479c590",
        "sentiment.train.0": "e99b47df0b0ff84de07ea931769a2b5bb3325ac1",
        "sentiment.train.1": "3e8e85b9d6b0b50f26541674d280fbd7c88ee2f8",
    },
}

# The published romantic captions have one comma in GBK. That very file is known by its hash.
_ROMANTIC_CAPTIONS = BLOB_IDS["imagecaption"]["sentiment.train.1"]
_LARGEST_CAPTIONS_BYTES = 1 << 20


def blob_id(content: bytes) -> str:
    """The id that git gives a file."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def read(folder: epath.Path, encoding: str) -> Corpus:
    train, dev, test = (_read_split(folder, split, encoding) for split in SPLITS)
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
    return [line.strip() for line in read_sentences(file, encoding)]  # Amazon's end in a space
