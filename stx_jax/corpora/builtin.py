"""The corpora that a config can name."""

from stx_jax.corpora.bible import bible_corpus
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.layouts import read_folder
from stx_jax.corpora.toy import toy_corpus
from stx_jax.errors import unknown

CORPORA = ("yelp", "amazon", "captions", "bible", "toy")


def load_corpus(name: str, path: str = "") -> Corpus:
    """The corpus in the folder `path` if given, or else the built-in corpus `name`."""
    if path:
        return read_folder(path)
    if name not in CORPORA:
        raise unknown("corpus", name, CORPORA)
    if name == "toy":
        return toy_corpus()
    if name == "bible":
        return bible_corpus()
    from stx_jax.corpora.benchmarks import load_benchmark

    return load_benchmark(name)
