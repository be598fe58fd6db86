import re

import pytest

from stx_jax.corpora.layouts import read_folder
from stx_jax.evaluation.study.blinding import Blinding
from stx_jax.evaluation.systems import read_system


@pytest.mark.parametrize(
    "prose, tokenised",
    [
        ("Won't go back.", "wo n ' t go back ."),
        ("Won't go back.", "Wo n't go back ."),
        ("It’s fine, I’m told.", "it &apos;s fine , i ' m told ."),
        ("They call it “fresh” fish.", "they call it `` fresh '' fish ."),
        ('They call it "fresh" fish.', 'they call it " fresh " fish .'),
        ("The tea (a pot) was cold.", "the tea -lrb- a pot -rrb- was cold ."),
        ("We came at 6:30 and paid $12.50.", "we came at _num_ and paid $ _num_ ."),
        ("We came at 6:30 and paid $12.50.", "we came at 6 : 30 and paid $ 12 . 50 ."),
        ("A well-made pie — at last…", "a well - made pie -- at last . . ."),
        ("A well-made pie.", "a well @-@ made pie ."),
        ("I cannot stay. We left Tempe!", "i can not stay . we left tempe !"),
    ],
)
def test_tokenised_text_is_shown_as_its_prose_is(reviews, prose, tokenised):
    blinding = Blinding(reviews, [[prose], [tokenised]])
    shown = blinding.shown(tokenised, source=prose)
    assert shown == blinding.shown(prose, source=prose)
    assert re.findall(r"\w+", shown) == re.findall(r"\w+", prose)


def test_no_published_system_shows_its_tokeniser(shared_yelp):
    corpus, direction = read_folder(shared_yelp), ("negative", "positive")
    systems = [
        [line[0] for line in read_system(path, corpus, [direction], corpus.test)[direction]]
        for path in shared_yelp.glob("published/*.negative.txt")
    ]
    blinding, sign = Blinding(corpus, systems), re.compile(r"_num_|``|''|\w n ?' ?t\b|-lrb-| [,!?]")
    for texts in systems:
        shown = map(blinding.shown, texts, corpus.test["negative"])
        assert not list(filter(sign.search, shown))
