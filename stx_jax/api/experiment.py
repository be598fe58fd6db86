"""A prepared run directory, with its method and its trainer."""

import functools

from stx_jax.batches.batching import Sampler
from stx_jax.config import Settings
from stx_jax.contracts import Params
from stx_jax.corpora.corpus import Corpus
from stx_jax.methods import METHODS
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Trained, load_prepared
from stx_jax.training.trainer import Trainer, rows_per_style


class Experiment:
    def __init__(self, settings: Settings, corpus: Corpus, directory: RunDirectory) -> None:
        self.settings, self.dev, self.directory = settings, corpus.dev, directory
        self.prepared, self.text = load_prepared(directory.model), directory.load_text()
        vocabulary, config = self.prepared.vocabulary, settings.train
        self.method = method = METHODS[settings.method](settings, vocabulary, self.prepared.tables)
        rows = rows_per_style(settings, vocabulary.style_count)
        grouping = config.steps_per_dispatch, config.buckets, config.bucket_saving
        sampler = Sampler(self.text, method.lengths(self.text), rows, settings.seed, *grouping)
        make_batch = functools.partial(method.make_batch, text=self.text)
        self.trainer = Trainer(
            settings, method.init, method.updates(), make_batch, sampler, method.frozen()
        )

    def finished(self, step: int, params: Params) -> Trained:
        return Trained(step, params, self.method.finish(params, self.text))

    def rewriter(self, trained: Trained) -> Rewriter:
        return Rewriter(self.method, self.settings.rewrite, self.prepared, trained)
