import math

import numpy as np
import pytest

from stx_jax.evaluation.judges.trigram import DISCOUNT, TrigramModel


def test_hand_worked_values():
    model = TrigramModel.train(["a b", "a b", "b"])
    # Continuation counts are a: 1, b: 2 and end: 1, and the unknown word makes four outcomes.
    floor = 0.75 * 3 / 4 / 4
    alone = {"a": 0.25 / 4 + floor, "b": 1.25 / 4 + floor, "end": 0.25 / 4 + floor}
    a = (1.25 + 0.75 * 2 * (0.25 + 0.75 * 2 * alone["a"]) / 2) / 3
    b = (1.25 + 0.75 * (0.25 + 0.75 * alone["b"])) / 2
    end = (1.25 + 0.75 * (1.25 + 0.75 * alone["end"]) / 2) / 2
    np.testing.assert_allclose(model.word_probabilities(["a b"]), [a, b, end])
    np.testing.assert_allclose(model.surprisal(["a b"]), [[-math.log(a * b * end), 3]])
    np.testing.assert_allclose(model.word_probabilities(["z"]), [0.5 * 0.75 * floor, alone["end"]])


@pytest.mark.parametrize("context", ["", "the", "the soup", "soup the", "qq the", "qq zz"])
def test_probabilities_sum_to_one(reviews, context):
    model = TrigramModel.train(reviews.train["negative"])
    position = len(context.split())
    outcomes = [*model.vocabulary, "never-seen", ""]
    total = sum(model.word_probabilities([f"{context} {word}"])[position] for word in outcomes)
    assert total == pytest.approx(1)


def test_agrees_with_nltk(reviews):
    lm = pytest.importorskip("nltk.lm")

    def trigrams(sentence):
        words = ["<s>", "<s>", *sentence.split(), "</s>"]
        return list(zip(words, words[1:], words[2:], strict=False))

    sentences = reviews.train["negative"][:200]
    model = TrigramModel.train(sentences)
    theirs = lm.KneserNeyInterpolated(3, discount=DISCOUNT)
    ngrams = [[t[cut:] for t in trigrams(line) for cut in range(3)] for line in sentences]
    theirs.fit(ngrams, ["<s>", "</s>", *model.vocabulary])
    unseen = ["was the soup .", *reviews.dev["negative"][:4]]
    unseen = [line for line in unseen if set(line.split()) <= set(model.vocabulary)]
    expected = [theirs.score(t[2], t[:2]) for line in unseen for t in trigrams(line)]
    # NLTK keeps nothing for unknown words; ours takes at most 1 / |V| of each word's share.
    assert len(unseen) > 1
    np.testing.assert_allclose(
        model.word_probabilities(unseen), expected, rtol=1 / len(model.vocabulary)
    )
