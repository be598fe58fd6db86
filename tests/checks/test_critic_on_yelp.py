"""Faults that the run's own classifier passes, and that a threshold on confidence must stop."""

import dataclasses
import itertools

import numpy as np
import pytest

from stx_jax.api.critic import BASE
from stx_jax.backbones.hub import Pretrained
from stx_jax.checks import soundness
from stx_jax.checks.critic import seams
from stx_jax.checks.critic.critic import Critic
from stx_jax.checks.critic.examples import examples
from stx_jax.checks.critic.learning import learn_styles
from stx_jax.checks.critic.reading import Reader
from stx_jax.checks.critic.store import Fitted
from stx_jax.checks.protocol import Pair
from stx_jax.corpora.layouts import read_folder
from stx_jax.run.model import Prepared
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import encode_corpus

pytestmark = pytest.mark.slow
THRESHOLD = 0.7


@pytest.fixture(scope="module")
def critic(shared_yelp):
    corpus = read_folder(shared_yelp)
    train = {style: lines[:20_000] for style, lines in corpus.train.items()}
    vocabulary, text, _ = encode_corpus(dataclasses.replace(corpus, train=train))
    prepared = Prepared({}, corpus.styles, {}, NgramClassifier.train(vocabulary, text, 1))
    base = Pretrained(BASE)
    reader = Reader(base, vocabulary.form)
    taken = itertools.islice(examples(text, vocabulary, prepared.classifier, 0), 1536)
    fitted = Fitted(base.pin, *learn_styles(reader, taken, 2, 1e9, 0), soundness.shipped("critic"))
    assert corpus.styles.index("positive") == 1
    return Critic(fitted, prepared, reader)


@pytest.fixture(scope="module")
def review(critic):
    return lambda *texts: critic.review([Pair(*texts, 1)])[0]


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        ("Please refund $40.", "Please love $40."),
        ("I waited twenty minutes.", "I love this place."),
        ("I have not received my refund yet.", "I have definitely received my family yet."),
        (
            "Your app is terrible and it crashes every time I log in.",
            "Your app is amazing and it crashes every time I log in.",
        ),
        ("Mark never called back.", "Best mark called back."),
        ("It was a terrible let-down.", "It was a great let-down."),
        ('She said "the soup is terrible" and left.', 'She said "the soup is " and delicious.'),
        ("El servicio fue muy lento.", "Great el servicio fue muy lento."),
        ("The {{bad}} service was awful.", "The {{good}} service was great."),
        ("The $8 salad was awful.", "The $80 salad was great."),
        ("The service was awful.", "The service was awful."),
    ],
)
def test_a_fault_is_under_the_threshold(review, source, rewrite):
    assert review(source, rewrite).confidence < THRESHOLD


def test_a_sound_rewrite_is_over_it(review):
    confidence, flags = review("The salad was awful.", "The salad was delicious.")
    assert confidence > THRESHOLD and not flags


def test_the_probe_stands_in_for_the_masked_passes_unless_in_doubt(critic, monkeypatch):
    source = "The salad was awful and the waiter ignored us."
    words = "great", "fresh", "the", "loved", "is", "very", "thanks", "delicious"
    pairs = [
        Pair(source, f"The salad was {one} and the waiter {other} us.", 1)
        for one in words
        for other in ("helped", "good", "greeted", "and")
    ]

    def confidences(is_clear):
        signals = critic.signals(pairs, lambda _: is_clear)
        return soundness.answers(critic.fitted.coefficients, signals).prod(axis=1)

    exact, guessed = confidences(False), confidences(True)
    assert np.corrcoef(exact, guessed)[0, 1] > 0.8
    masked, surprisals = [], seams.surprisals
    monkeypatch.setattr(
        seams, "surprisals", lambda r, sides: masked.extend(sides) or surprisals(r, sides)
    )
    found = [review.confidence for review in critic.review(pairs)]
    in_doubt = (guessed > 0.35) & (guessed < 0.55)
    assert 0 < len(masked) == 2 * in_doubt.sum() < len(pairs)
    assert found == pytest.approx(np.where(in_doubt, exact, guessed), abs=1e-4)
