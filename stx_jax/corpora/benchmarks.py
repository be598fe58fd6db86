"""Yelp, Amazon and the captions as TFDS datasets. Importing TFDS is slow: import this late."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.proto import tf_example_pb2

from stx_jax import storage
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.download import download
from stx_jax.corpora.layouts import read_folder
from stx_jax.corpora.tfds_rows import iter_records, quiet_tfds
from stx_jax.errors import UsageError, first_line
from stx_jax.lock import locked

_SPLITS = ("train", "dev", "test")


class Benchmark(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """One row for each sentence. Test rows have a human rewrite into the other style."""

    VERSION = tfds.core.Version("1.0.0")
    FOLDER: ClassVar[str]
    STYLES: ClassVar[tuple[str, str]] = ("negative", "positive")

    def __init__(self, *, base_url: str = "", **kwargs: Any) -> None:
        self._base_url = base_url
        self._fetched: Corpus | None = None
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

    def fetch(self) -> Corpus:
        # The download manager verifies only SHA-256, and retries for long with no network.
        if self._fetched is None:
            with tempfile.TemporaryDirectory() as folder:
                download(self.FOLDER, Path(folder), self._base_url)
                self._fetched = read_folder(folder)
        return self._fetched

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        return {split: self._generate_examples(self.fetch(), split) for split in _SPLITS}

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


def load_benchmark(name: str, base_url: str = "") -> Corpus:
    """Downloads the corpus the first time, and afterwards reads it from the cache."""
    cache = storage.cache_directory("tfds")
    try:
        with quiet_tfds():
            builder = BUILDERS[name](data_dir=cache, base_url=base_url)
            if not builder.is_prepared():
                cache.mkdir(parents=True, exist_ok=True)
                # TFDS renames a finished folder into place. The lock lets one process build it.
                with locked(cache / f"{name}.lock"):
                    builder = BUILDERS[name](data_dir=cache, base_url=base_url)
                    if not builder.is_prepared():
                        builder.fetch()  # first, so that a failure is all that the user sees
                        config = tfds.download.DownloadConfig(try_download_gcs=False)
                        builder.download_and_prepare(download_config=config)
            return _read(builder)
    except ImportError as error:
        raise UsageError(
            f"TFDS lacks the package {error.name}. Install it, or pass --config.data.path=FOLDER."
        ) from error
    except UsageError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        raise UsageError(
            f"Cannot use the cache in {cache}: {first_line(error)}\n"
            "Delete that folder, set STX_CACHE to another, or pass --config.data.path=FOLDER."
        ) from error


def _read(builder: Benchmark) -> Corpus:
    styles = builder.STYLES
    rows = {split: _rows(builder, split) for split in _SPLITS}
    train, dev, test = (
        {style: [row[1] for row in rows[split][label]] for label, style in enumerate(styles)}
        for split in _SPLITS
    )
    references = {
        (styles[label], styles[1 - label]): [[row[2] for row in rows["test"][label]]]
        for label in (0, 1)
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
