"""Further versions and intensifying, with scripted writers."""

import dataclasses

import pytest

from stx_jax.checks.intensity import is_no_stronger
from stx_jax.checks.limits import oversteps
from stx_jax.checks.protocol import Verdict
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Candidate, Request
from stx_jax.corpora.toy import toy_corpus
from stx_jax.methods.adapter.codes import Code, drawn
from stx_jax.methods.adapter.lexicon import Lexicon
from stx_jax.methods.adapter.steering import Controls, Way
from stx_jax.rewriting.search import Search
from stx_jax.rewriting.versions import versions
from stx_jax.style.encoded import encode_corpus
from stx_jax.text.words import TextForm

REQUEST = Request("it was bad", (), "negative", "positive")
DRAWS = [("fine", 0.6), ("Fine!", 0.9), ("odd", 0.1), ("superb", 0.99), ("nice", 0.5)]


def texts(count, size=1):
    def generate(requests):
        rest = (DRAWS[r.draw and 1 + (r.draw - 1) * size :][: r.count] for r in requests)
        return [[Candidate(f"it was {word}") for word, _ in some] for some in rest]

    def critic(trials):
        sure = (dict(DRAWS)[candidate.text.split()[-1]] for _, candidate in trials)
        return [Verdict(measures={"confidence": each}) for each in sure]

    search = Search(generate, [], critic, RewriteConfig(), TextForm())
    request = dataclasses.replace(REQUEST, count=count)
    (found,) = versions(search, search, size, [request], [0.0, 1.0])
    return [scored.candidate.text.split()[-1] for scored in found]


@pytest.mark.parametrize("size", [1, 2, 4])
@pytest.mark.parametrize("count", [1, 2, 3, 50])
def test_the_first_are_the_same_for_every_count_and_twins_and_doubts_are_left_out(count, size):
    assert texts(count, size) == ["fine", "superb", "nice"][:count]


def test_every_voice_is_drawn_before_words_are():
    lexicon = Lexicon({"bad": {"good": 0, "grand": 1, "the": 0}}, {}, {"good": 1, "grand": 1})

    def codes(seed):
        asked = (
            dataclasses.replace(REQUEST, seed=seed, draw=d, others=("good",)) for d in range(4)
        )
        return [drawn(request, 2, lexicon) for request in asked]

    assert codes(0) == [Code(0), Code(1), Code(2), Code(0, ("grand",))]
    assert all({code.voice for code in codes(seed)[:3]} == {0, 1, 2} for seed in range(-2, 9))
    assert len({codes(seed)[0] for seed in range(9)}) == 4


@pytest.mark.parametrize("way", [Way(0, 0.25), Way(2, 1.0, 3), Way(1, 0.625, 1)])
def test_a_way_is_read_back_from_its_weights(way):
    assert Controls(3, 3).way(Controls(3, 3)(*way)) == way


@pytest.mark.parametrize(
    ("source", "rewrite", "is_stronger"),
    [
        ("The soup was good.", "The soup was excellent.", True),
        ("The soup was good.", "The soup was really good.", True),
        ("I love this place.", "I love recommend this place.", False),
        ("The soup was good.", "The soup was good excellent.", False),
        ("The soup was good.", "The soup was good good.", False),
        ("The soup was superb.", "The soup was nice.", False),
    ],
)
def test_intensifying_must_strengthen_and_not_tack_on(source, rewrite, is_stronger):
    vocabulary = encode_corpus(toy_corpus(200))[0]
    request = Request(source, (), "positive", "positive")
    assert is_no_stronger(vocabulary, request, Candidate(rewrite)) != is_stronger


@pytest.mark.parametrize(
    ("text", "stutters"),
    [
        ("it was woefully woefully good", True),
        ("it was a busy , busy place", True),
        ("i like the food and the food", True),
        ("it had had its day", False),
        ("it is an island", False),
    ],
)
def test_a_rewording_may_not_stutter(text, stutters):
    assert oversteps(True, REQUEST, Candidate(text)) == stutters
