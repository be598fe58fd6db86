import numpy as np
import pytest

import stx_jax
from stx_jax.api.model import load_rewriter
from stx_jax.checks.protocol import Tier
from stx_jax.contracts import Candidate
from stx_jax.corpora.toy import toy_corpus
from stx_jax.rewriting.dial import level_at
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.ranking import Scored, choose
from stx_jax.rewriting.validation import validate
from stx_jax.text.facts import facts
from stx_jax.text.words import TextForm

BAD = "The soup was terrible."


@pytest.fixture
def model(model_of):
    return model_of("editor")


def scripted(trained, generate):
    """A rewriter whose method answers each request with `generate`."""
    rewriter, _ = load_rewriter(trained("editor"), {})
    rewriter.generate = lambda requests: [[Candidate(generate(r))] for r in requests]
    return rewriter


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", "empty"),
        (" \t", "empty"),
        (None, "empty"),
        (float("nan"), "empty"),
        ("terrible " * 121, "too_long"),
        (f"{BAD} " * 500, "too_long"),
        ("The soup was delicious.", "already_in_style"),
        ("Суп был ужасен, и никто не извинился. " * 3, "unchanged"),
        ("?!", "unchanged"),
        ("\ud83d", "unchanged"),
    ],
)
def test_what_is_not_rewritten_keeps_its_row(model, text, status):
    first, kept, last = model.transfer([BAD, text, BAD], "positive")
    assert (first.status, kept.status, last) == ("ok", status, first)
    assert [rewrite.text for rewrite in kept.rewrites] == [text if isinstance(text, str) else ""]


def test_a_named_source_style_is_never_contradicted(model):
    (result,) = model.transfer("Delicious soup. Friendly staff.", "positive", source="negative")
    assert result.status == "unchanged"


def test_a_bare_string_is_one_input(model):
    assert model.transfer(BAD, to="Positive") == model.transfer([BAD], to="positive")


def test_a_paragraph_keeps_its_neutral_sentences_and_its_spacing(model):
    neutral = "We had lunch at the hotel today."
    source = f"{BAD}  {neutral}\nThe waiter was rude."
    (result,) = model.transfer(source, "positive")
    assert result.status == "ok"
    assert [source[e.start : e.end] for e in result.rewrites[0].edits] == ["terrible", "rude"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"to": "postive"}, "Did you mean 'positive'"),
        ({"source": "happy"}, "negative, positive"),
        ({"strength": 1.5}, "from 0 to 1"),
        ({"strength": float("nan")}, "from 0 to 1"),
        ({"n": 0}, "from 1 to 50"),
        ({"n": 51}, "from 1 to 50"),
        ({"like": "so good"}, "onetomany"),
        ({"weight": 3}, "adaptive"),
    ],
)
def test_bad_options_are_refused(model, options, cause):
    with pytest.raises(stx_jax.UsageError, match=cause):
        model.transfer(BAD, **{"to": "positive", **options})


def test_each_sentence_gets_the_least_level_that_reaches_the_style(trained):
    asked = []

    def generate(request):
        asked.append((request.text.split()[1], request.level))
        is_enough = "soup" in request.text or request.level > 1
        return request.text.replace("terrible", "delicious" if is_enough else "awful")

    results = scripted(trained, generate).rewrite(
        [BAD, "The rice was terrible."], Options("positive")
    )
    assert asked == [("soup", 1.0), ("rice", 1.0), ("rice", 1.8)]
    assert [result.status for result in results] == ["ok", "ok"]


def test_a_rewrite_that_falls_short_says_so(trained):
    rewriter = scripted(trained, lambda _: "The soup was awful.")
    (result,) = rewriter.rewrite([BAD], Options("positive"))
    assert (result.status, result.rewrites[0].text) == ("missed_style", "The soup was awful.")


@pytest.mark.parametrize(
    ("generate", "warning"),
    [
        (lambda request: request.text, "only copies"),
        (lambda _: "bad .", "lost the content"),
    ],
)
def test_validation_warns(trained, generate, warning):
    dev = {s: [x for x in lines if not facts(x)] for s, lines in toy_corpus().dev.items()}
    assert warning in validate(scripted(trained, generate), dev, 20).warning


def test_strength_is_the_share_of_the_furthest_move():
    dial, moved = (1.0, 2.0, 4.0, 8.0, 16.0), np.array([0, 0.2, 0.6, 0.8, 0.7])
    assert [level_at(s, dial, moved) for s in (0.25, 0.5, 1)] == pytest.approx([2, 3, 8])


def test_further_rewrites_are_chosen_for_distance_but_stay_on_style():
    def scored(text, value, tier=Tier.REACHED):
        return Scored(Candidate(text, value), 0, value, tier)

    best, near = scored("a b c d e f", 0), scored("a b c d e g", -1)
    far, off = scored("a x y d z f", -2), scored("p q r s t u", 5, Tier.MISSED)
    assert choose([near, far, off, best], 2, 10, TextForm()) == [best, far]
    assert choose([near, far, off, best], 2, 0, TextForm()) == [best, near]
