"""Yelp, Amazon and the captions as TFDS datasets. Importing TFDS is slow: import this late."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.core.download import downloader
from tensorflow_datasets.proto import tf_example_pb2

from stx_jax import storage
from stx_jax.corpora.corpus import SPLITS, Corpus
from stx_jax.corpora.layouts import read_folder
from stx_jax.corpora.li_layout import BLOB_IDS, blob_id
from stx_jax.corpora.tfds_rows import iter_records, quiet_tfds
from stx_jax.errors import UsageError, first_line, option
from stx_jax.lock import locked

_BASE_URL = (
    "https://raw.githubusercontent.com/lijuncen/Sentiment-and-Style-Transfer/"
    "14a48fa3f49a5d0020083830901037a4640deab4/data"
)
_FOLDER = option("config.data.path", "FOLDER")
_WAY_OUT = f"Pass {_FOLDER} with a copy of the corpus, or set STX_DATA_URL to a mirror."

downloader.MAX_RETRIES = 2  # its own 10 take over three minutes to say that there is no network


class Benchmark(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """One row for each sentence. Test rows have a human rewrite into the other style."""

    VERSION = tfds.core.Version("1.0.0")
    FOLDER: ClassVar[str]
    STYLES: ClassVar[tuple[str, str]] = ("negative", "positive")

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"file_format": "array_record", **kwargs})

    def _info(self) -> tfds.core.DatasetInfo:
        features = {
            "text": tfds.features.Text(),
            "style": tfds.features.ClassLabel(names=self.STYLES),
            "line": np.int64,  # TFDS reorders the rows
            "reference": tfds.features.Text(),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=f"The {self.FOLDER} corpus of Li et al. (2018).",
            features=tfds.features.FeaturesDict(features),
            homepage="https://github.com/lijuncen/Sentiment-and-Style-Transfer",
            license="CC BY-SA 4.0",
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        base_url = (os.environ.get("STX_DATA_URL") or _BASE_URL).rstrip("/")
        with tempfile.TemporaryDirectory() as folder:
            for name, expected in BLOB_IDS[self.FOLDER].items():
                url = f"{base_url}/{self.FOLDER}/{name}"
                Path(folder, name).write_bytes(_download(dl_manager, url, expected))
            corpus = read_folder(folder)
        return {split: self._generate_examples(corpus, split) for split in SPLITS}

    def _generate_examples(self, corpus: Corpus, split: str) -> Iterator[tuple[str, Any]]:
        for label, direction in enumerate(corpus.directions):
            for line, text in enumerate(getattr(corpus, split)[direction[0]]):
                reference = corpus.references[direction][0][line] if split == "test" else ""
                row = {"text": text, "style": label, "line": line, "reference": reference}
                yield f"{label}-{line}", row


class StxYelp(Benchmark):
    FOLDER = "yelp"


class StxAmazon(Benchmark):
    FOLDER = "amazon"


class StxCaptions(Benchmark):
    FOLDER = "imagecaption"
    STYLES = ("humorous", "romantic")


BUILDERS = {"yelp": StxYelp, "amazon": StxAmazon, "captions": StxCaptions}


def load_benchmark(name: str) -> Corpus:
    """Downloads the corpus the first time, and afterwards reads it from the cache."""
    cache = storage.cache_directory("tfds")
    try:
        with quiet_tfds():
            builder = BUILDERS[name](data_dir=cache)
            if not builder.is_prepared():
                cache.mkdir(parents=True, exist_ok=True)
                # TFDS renames a finished folder into place. The lock lets one process build it.
                with locked(cache / f"{name}.lock"):
                    builder = BUILDERS[name](data_dir=cache)
                    if not builder.is_prepared():
                        _prepare(builder)
            return _read(builder)
    except ImportError as error:
        raise UsageError(
            f"TFDS lacks {error.name}. Install that package, or pass {_FOLDER}."
        ) from error
    except UsageError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        raise UsageError(
            f"Cannot use the cache in {cache}: {first_line(error)}\n"
            f"Delete that folder, set STX_CACHE to another, or pass {_FOLDER}."
        ) from error


def _prepare(builder: Benchmark) -> None:
    config = tfds.download.DownloadConfig(try_download_gcs=False)
    # A kept download that is not the published file would be refused for ever.
    with tempfile.TemporaryDirectory() as downloads:
        builder.download_and_prepare(download_dir=downloads, download_config=config)


def _download(manager: tfds.download.DownloadManager, url: str, expected: str) -> bytes:
    if not url.startswith(("http://", "https://")):  # TFDS would need TensorFlow for it
        raise UsageError(f"Cannot download {url}: it is no http or https address.\n{_WAY_OUT}")
    try:
        content = manager.download(url).read_bytes()
    except (OSError, tfds.download.DownloadError) as error:
        raise UsageError(f"Cannot download {url}: {first_line(error)}\n{_WAY_OUT}") from None
    if blob_id(content) != expected:
        raise UsageError(f"{url} is not the published file: its hash differs.\n{_WAY_OUT}")
    return content


def _read(builder: Benchmark) -> Corpus:
    styles = builder.STYLES
    rows = [dict(zip(styles, _rows(builder, split), strict=True)) for split in SPLITS]
    train, dev, test = ({s: [text for _, text, _ in split[s]] for s in styles} for split in rows)
    references = {
        direction: [[reference for _, _, reference in rows[-1][direction[0]]]]
        for direction in (styles, (styles[1], styles[0]))
    }
    return Corpus(styles, train, dev, test, references)


def _rows(builder: Benchmark, split: str) -> Sequence[list[tuple[int, str, str]]]:
    """Each style's line numbers, texts and references, in the files' order."""
    # Reading the protocol buffers directly is many times faster than TFDS's decoding.
    method = tfds.decode.DeserializeMethod.RAW_BYTES
    rows: tuple[list[tuple[int, str, str]], ...] = ([], [])
    for record in iter_records(builder.as_data_source(split, deserialize_method=method)):
        row = tf_example_pb2.Example.FromString(record).features.feature
        text, reference = (row[key].bytes_list.value[0].decode() for key in ("text", "reference"))
        rows[row["style"].int64_list.value[0]].append(
            (row["line"].int64_list.value[0], text, reference)
        )
    return [sorted(style_rows) for style_rows in rows]
