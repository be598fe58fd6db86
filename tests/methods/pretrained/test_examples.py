import itertools
import random

import numpy as np

from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.toy import toy_corpus
from stx_jax.methods.pretrained.examples import Examples
from stx_jax.style.encoded import encode_corpus
from stx_jax.style.mining import mine_pairs
from stx_jax.testing import is_flipped


def examples_of(corpus, corrected=(0, 0)):
    vocabulary, text, _ = encode_corpus(corpus)
    alike = np.full((len(vocabulary.words), 4), 0.5)
    return Examples(vocabulary, text, True, np.array(corrected), lambda: alike)


def drawn(examples, style, count):
    return list(itertools.islice(examples.pairs(style, 0, np.random.default_rng(0)), count))


def test_a_made_source_changes_every_style_word_and_nothing_else():
    corpus = toy_corpus(1500)
    pairs = [
        [" ".join(corpus.form.words(side)) for side in example[:2]]
        for example in drawn(examples_of(corpus), 1, 100)
    ]
    assert np.mean([is_flipped(new, old, "positive", "negative") for old, new in pairs]) > 0.8


def test_given_pairs_come_once_each_and_corrections_often():
    lines = {style: [f"{style} Line {n}" for n in range(200)] for style in "ab"}
    corpus = Corpus(
        ("a", "b"), lines, lines, lines, pairs={("a", "b"): [(n, n) for n in range(200)]}
    )
    once = [(e.source.rstrip("."), e.target) for e in drawn(examples_of(corpus), 1, 200)]
    assert sorted(once) == sorted(zip(lines["a"], lines["b"], strict=True))
    often = [example.target for example in drawn(examples_of(corpus, (1, 1)), 1, 200)]
    assert 60 < often.count("b Line 199") < 100


def test_pairs_are_found_between_translations_and_not_between_unrelated_texts():
    draw = random.Random(0)
    verses = [" ".join(f"w{draw.randrange(2000)}" for _ in range(10)) for _ in range(600)]

    def mined(others):
        lines = {"old": [f"verily {v}" for v in verses[:300]], "new": [f"so {v}" for v in others]}
        return mine_pairs(encode_corpus(Corpus(tuple(lines), lines, lines, lines))[1], 0, 1)

    assert mined(verses[:300][::-1]).tolist() == [[n, 599 - n] for n in range(300)]
    assert not len(mined(verses[300:]))
