"""The stage that decides, with scripted writers and checks."""

import pytest

from stx_jax.checks.protocol import Verdict, barring
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Candidate, Request
from stx_jax.rewriting.search import Search
from stx_jax.text.words import TextForm

REQUEST = Request("bad and sad", (), "negative", "positive")


def best_texts(generate, checks=(), critic=None, levels=(0.0, 1.0)):
    search = Search(
        lambda asked: list(map(generate, asked)), checks, critic, RewriteConfig(), TextForm()
    )
    return [scored.candidate.text for scored in search([REQUEST], levels)[0]]


def proposing(*texts):
    return lambda _: [Candidate(text, -place) for place, text in enumerate(texts)]


def test_each_check_sees_only_what_the_last_one_left():
    seen = []

    def costly(trials):
        seen.extend(candidate.text for _, candidate in trials)
        return [Verdict(score=9 * (candidate.text == "c")) for _, candidate in trials]

    cheap = barring(lambda _, candidate: candidate.text == "a")
    assert best_texts(proposing("a", "b", "b", "c"), [cheap, costly]) == ["c"]
    assert seen == ["b", "c"]


@pytest.mark.parametrize(("favourite", "chosen", "reviews"), [(0.6, "a", 1), (0.5, "c", 3)])
def test_only_a_doubtful_favourite_is_challenged(favourite, chosen, reviews):
    confidences, seen = {"a": favourite, "b": 0.2, "c": 0.9, "d": 1.0}, []

    def critic(trials):
        seen.extend(trials)
        return [Verdict(measures={"confidence": confidences[c.text]}) for _, c in trials]

    assert best_texts(proposing(*confidences), critic=critic) == [chosen]
    assert len(seen) == reviews


def test_a_half_done_rewrite_goes_back_to_the_writer_once():
    drafts = []

    def generate(request):
        drafts.append(request.draft)
        return [Candidate("good and glad" if request.draft else "good and sad")]

    def purity(trials):
        return [Verdict(score=-5 * ("sad" in c.text), is_half_done=True) for _, c in trials]

    assert best_texts(generate, [purity]) == ["good and glad"]
    assert drafts == ["", "good and sad"]


def test_at_a_set_level_a_writer_may_choose_to_do_nothing():
    generate = proposing(REQUEST.text, "good and glad")
    assert best_texts(generate, levels=[0.0]) == []
    assert best_texts(generate) == ["good and glad"]
