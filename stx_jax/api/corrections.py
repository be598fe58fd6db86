"""Goes on from a trained model with a user's corrections, beside the text that it knows."""

import collections
import dataclasses
import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import sacrebleu
from etils import epath

from stx_jax.config import MIN_SENTENCES, flatten
from stx_jax.contracts import Tables
from stx_jax.corpora.cleaning import Skipped
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.layouts import read_folder
from stx_jax.corpora.own_text import Source
from stx_jax.corpora.pairs import read_pairs, with_added_pairs
from stx_jax.corpora.splits import fill_splits, sentence_key
from stx_jax.errors import UsageError, option
from stx_jax.methods import METHODS
from stx_jax.methods.protocol import Trainable
from stx_jax.methods.settings import for_inference, freeze
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Prepared, Trained, load_model
from stx_jax.style.encoded import EncodedText

_log = logging.getLogger(__name__)
_FEWEST_TO_HOLD_OUT, _MOST_HELD_OUT = 10, 40


class Corrected(NamedTuple):
    corpus: Corpus
    skipped: Mapping[str, int]
    config: dict[str, Any]
    tables: Tables  # that the method gets beside its own


def has_its_text(run: epath.PathLike, source: Source, workdir: RunDirectory) -> bool:
    """Whether the model's training text can be replayed. Refuses what it cannot go on with."""
    earlier, start_from = RunDirectory(run), option("start_from")
    if earlier.path == workdir.path:
        raise UsageError(
            f"{start_from} leaves its run as it is. Give a new folder as {option('workdir')}."
        )
    name = load_model(run)[0].config["method"]
    is_unpaired = name == "adapter" and source.has_styles and not (source.pairs or source.aligned)
    if not is_unpaired and (
        not source.pairs or source != Source(pairs=source.pairs, encoding=source.encoding)
    ):
        raise UsageError(
            f"{start_from} takes its corrections as {option('pairs')}, and no other text. Only a "
            "ready-made model or a student takes text in its styles instead."
        )
    if name != "adapter" and not (
        issubclass(METHODS[name], Trainable) and METHODS[name].learns_pairs
    ):
        advice = f"Train one with {option('method', 'pretrained')}."
        if name == "prompted":
            advice = f"Give them with {option('describe')} in a new run."
        raise UsageError(
            f"{earlier.name} is a run of the {name} method, which cannot learn from pairs. {advice}"
        )
    return earlier.encoded.exists() and earlier.has_text()


def corrected(run: epath.PathLike, source: Source) -> Corrected:
    assert source.pairs
    earlier, (prepared, trained) = RunDirectory(run), load_model(run)
    method = METHODS[prepared.config["method"]]
    skipped: Skipped = collections.Counter()
    form = prepared.vocabulary.form
    lines = read_pairs(source.pairs, source.encoding, skipped, prepared.styles, form)
    corpus = _corpus_of(earlier, prepared.styles, earlier.load_text())
    corpus = with_added_pairs(_without_held_out(corpus, lines), lines, skipped)
    styles, count = list(map(prepared.styles.index, lines)), min(map(len, lines.values()))
    config, tables = method.continued(prepared.tables, trained.params, styles, count)
    return Corrected(
        corpus,
        +skipped,
        flatten(prepared.config)
        | {"data.min_sentences": MIN_SENTENCES}
        | config
        | {"data.name": "own", "data.path": ""},
        tables,
    )


def _corpus_of(run: RunDirectory, styles: tuple[str, ...], text: EncodedText) -> Corpus:
    train = {style: list(map(text.line, text.sentences_of(i))) for i, style in enumerate(styles)}
    nothing: dict[str, list[str]] = {style: [] for style in styles}
    if not run.corpus.exists():  # a config's run, whose corpus may be anywhere
        held = fill_splits(Corpus(styles, train, nothing, nothing), 0, collections.Counter())
    else:
        run.corpus_files().read_all(run.corpus_files().listed() or ())
        held = read_folder(run.corpus)
    of = np.searchsorted(text.style_offsets, text.pairs, "right") - 1
    pairs = collections.defaultdict(list)
    for (a, b), (i, j) in zip(
        of.tolist(), (text.pairs - text.style_offsets[of]).tolist(), strict=True
    ):
        pairs[styles[a], styles[b]].append((i, j))
    return dataclasses.replace(held, train=train, pairs=dict(pairs))


def _without_held_out(corpus: Corpus, lines: Mapping[str, list[str]]) -> Corpus:
    """A corrected sentence is learnt even if it was held out, so it can be held out no longer."""
    keys = {sentence_key(line) for of_style in lines.values() for line in of_style}
    dev, test = (
        {
            style: [line for line in of_style if sentence_key(line) not in keys]
            for style, of_style in split.items()
        }
        for split in (corpus.dev, corpus.test)
    )
    references = corpus.references if test == corpus.test else {}
    return dataclasses.replace(corpus, dev=dev, test=test, references=references)


def held_out(pairs: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """A fifth of the corrections, if there are enough to spare them."""
    return pairs[4::5][:_MOST_HELD_OUT] if len(set(pairs)) >= _FEWEST_TO_HOLD_OUT else []


def likeness(
    prepared: Prepared, trained: Trained, styles: Sequence[str], pairs: Sequence[Sequence[str]]
) -> float:
    """The chrF between a model's rewrites of the first column, and the second."""
    settings = for_inference(freeze(prepared.config), {"rewrite.reviews": 0})
    writer = METHODS[settings.method].load(settings, prepared)
    sources, wanted = zip(*pairs, strict=True)
    options = Options(styles[1], styles[0])
    results = Rewriter(writer, settings.rewrite, prepared, trained).rewrite(sources, options)
    return sacrebleu.corpus_chrf([result.rewrites[0].text for result in results], [wanted]).score


def report(count: int, before: float | None, after: float | None) -> None:
    if count:
        _log.info("On %d held-out corrections, chrF went from %.1f to %.1f.", count, before, after)
    else:
        _log.info(
            "With %d corrections, some are held out to measure the gain.", _FEWEST_TO_HOLD_OUT
        )
