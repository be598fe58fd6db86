"""What can be said of a corpus before any training."""

import collections
import itertools
from typing import NamedTuple

import numpy as np

from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.splits import sentence_key
from stx_jax.errors import Spelling, as_keyword
from stx_jax.style.artefacts import artefact_warnings
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import EncodedText, encode_corpus
from stx_jax.style.mining import mine_pairs
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE

LITTLE, ENOUGH = 1000, 5000  # different sentences in a style
ENOUGH_PAIRS = 300
_TELLING_WORDS = 12


class StyleSurvey(NamedTuple):
    sentences: int
    duplicates: int
    median_words: int
    longest_words: int
    telling_words: list[str]
    recognised: float  # share of its dev sentences that the classifier gives this style


class Survey(NamedTuple):
    styles: dict[str, StyleSurvey]
    shared: dict[tuple[str, str], int]  # sentences that two styles both have
    too_long: int
    accuracy: float  # on dev, each style counting alike
    advice: list[str]


def survey(corpus: Corpus, spelling: Spelling = as_keyword) -> Survey:
    """`spelling` writes the options that the advice names."""
    vocabulary, text, too_long = encode_corpus(corpus)
    classifier, lengths = NgramClassifier.train(vocabulary, text, 1), np.diff(text.offsets)
    styles, keys = {}, {}
    for index, style in enumerate(corpus.styles):
        lines = [*corpus.train[style], *corpus.dev[style], *corpus.test[style]]
        keys[style] = collections.Counter(hash(sentence_key(line)) for line in lines)
        evidence = vocabulary.evidence[index]
        telling = (evidence >= STYLE_WORD_EVIDENCE) * evidence * vocabulary.counts[index] ** 0.5
        sizes = lengths[text.sentences_of(index)]
        styles[style] = StyleSurvey(
            sentences=len(lines),
            duplicates=len(lines) - len(keys[style]),
            median_words=int(np.median(sizes)),
            longest_words=int(sizes.max()),
            telling_words=[
                vocabulary.spellings[word]
                for word in np.argsort(-telling)[:_TELLING_WORDS]
                if telling[word] > 0
            ],
            recognised=float(np.mean(classifier.logits(corpus.dev[style]).argmax(axis=1) == index)),
        )
    pairs = itertools.combinations(corpus.styles, 2)
    shared = {(a, b): len(keys[a].keys() & keys[b].keys()) for a, b in pairs}
    accuracy = float(np.mean([style.recognised for style in styles.values()]))
    advice = _advice(styles, accuracy, len(text.pairs))
    advice += [*artefact_warnings(corpus.train), _suited_method(text, spelling)]
    return Survey(styles, shared, too_long, accuracy, advice)


def _suited_method(text: EncodedText, spelling: Spelling) -> str:
    pretrained, aligned = spelling("method", "pretrained"), spelling("aligned", "")
    if count := len(text.pairs):
        return f"Use {pretrained}: only it learns from the {count:,} pairs."
    if count := len(mine_pairs(text, 0, 1)):
        return (
            f"Use {pretrained}: {count:,} sentences seem to be rewrites of each other, "
            f"and it finds them. If line i of each file is a pair, add {aligned}."
        )
    return (
        f"With no pairs, {pretrained} rephrases best in English, given a download and about "
        "20 minutes. The default, the editor, needs neither, and swaps words in any language."
    )


def _advice(styles: dict[str, StyleSurvey], accuracy: float, pairs: int) -> list[str]:
    distinct = {name: style.sentences - style.duplicates for name, style in styles.items()}
    name, fewest = min(distinct.items(), key=lambda pair: pair[1])
    if fewest >= ENOUGH or pairs >= ENOUGH_PAIRS:
        amount = "There is enough text."
    elif fewest >= LITTLE:
        amount = (
            f"There is enough text to try. With {ENOUGH:,} sentences of {name}, rewrites improve."
        )
    else:
        amount = (
            f"There is not enough text for good rewrites: {name} has {fewest:,} different "
            f"sentences. Aim for {ENOUGH:,}."
        )
    above_chance = (accuracy - 1 / len(styles)) / (1 - 1 / len(styles))
    if above_chance >= 0.7:
        return [amount, "The styles are easy to tell apart."]
    if above_chance >= 0.3:
        return [amount, "The styles overlap, so many sentences will have little to change."]
    return [amount, "The styles can hardly be told apart by their words. Check the labels."]
