"""Whole messages, with a scripted writer and critic."""

import pytest

from stx_jax.checks.protocol import Review
from stx_jax.config import ModelSettings, RewriteConfig
from stx_jax.contracts import Candidate
from stx_jax.methods.protocol import Writer
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.model import Prepared, Trained

STYLES = ("casual", "formal")
SCRIPT = {
    "cant make it, soz.": ["I cannot attend."],
    "it was 89 bucks.": ["It cost 89 cents."],
    "c u here tonite.": ["I will see you tomorrow.", "I will see you tonight."],
    "No. u r wrong there.": ["You are mistaken."],
    "gonna rename user_id now.": ["I will rename User ID now."],
    "the build is broke.": ["The build is broken."],
    "my folks r here.": ["My children are here.", "My parents are here."],
}


class Scripted(Writer):
    rewords, asked = True, ()

    def generate(self, params, tables, requests):
        self.asked += tuple(requests)
        return [[Candidate(t) for t in SCRIPT[r.text][: r.count + r.is_retry]] for r in requests]


class Doubting:
    def review(self, pairs):
        return [Review(0.9, ('added "children"',) * ("children" in p.text)) for p in pairs]


@pytest.fixture
def rewriter():
    config = RewriteConfig(retry_below=0.5)
    writer = Scripted(ModelSettings("scripted", None, None, config), STYLES, {})
    return Rewriter(writer, config, Prepared({}, STYLES), Trained(), Doubting())


def test_each_sentence_has_its_place_and_one_that_is_left_counts(rewriter):
    source = "Hi Ann,\nca\u00adnt make it, soz. it was 89 bucks."
    (result,) = rewriter.rewrite([source], Options("formal"))
    (best,) = result.rewrites
    assert best.text == "Hi Ann,\nI cannot attend. it was 89 bucks."
    assert (result.status, best.confidence, best.style_score) == ("missed_style", 0.0, None)
    assert [(source[s.start : s.end], s.text, s.confidence) for s in best.sentences] == [
        ("ca\u00adnt make it, soz.", "I cannot attend.", 0.9),
        ("it was 89 bucks.", "it was 89 bucks.", 0.0),
    ]
    assert 'changed "89 bucks" to "89 cents"' in best.sentences[1].flags
    first, second = rewriter.writer.asked[:2]
    assert (first.after, second.before) == (second.text, first.text)


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("gonna rename user_id now.", "I will rename user_id now."),
        ("Dear Ann, the build is broke.", "Dear Ann, the build is broken."),
        ("Dear Ann,\nthe build is broke.", "Dear Ann,\nThe build is broken."),
    ],
)
def test_an_identifier_stays_and_a_greeting_runs_on(rewriter, source, wanted):
    assert rewriter.rewrite([source], Options("formal"))[0].rewrites[0].text == wanted


def test_a_line_whose_every_rewrite_invents_comes_back_with_the_reason(rewriter):
    (result,) = rewriter.rewrite(["it was 89 bucks."], Options("formal"))
    assert (result.status, result.rewrites[0].text) == ("unchanged", result.source)
    assert result.rewrites[0].flags == ('changed "89 bucks" to "89 cents"',)


@pytest.mark.parametrize("source", ["c u here tonite.", "my folks r here.", "No. u r wrong there."])
def test_a_line_takes_its_first_faithful_candidate(rewriter, source):
    (result,) = rewriter.rewrite([source], Options("formal"))
    assert (result.status, result.rewrites[0].text) == ("ok", SCRIPT[source][-1])
