import pytest
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.text.words import TextForm, detect_form

YELP = TextForm(lowercase=True, tokenised=True, apostrophes="clitic", number_token="_num_")
AMAZON = TextForm(lowercase=True, tokenised=True, apostrophes="dropped", number_token="num_num")


@pytest.mark.parametrize(
    ("form", "raw", "words"),
    [
        (YELP, "Zoë’s soup wasn't $14.50.", "zoë 's soup was n't $ _num_ ."),
        (YELP, "i ca n't go ... mr. x 's", "i ca n't go ... mr. x 's"),
        (AMAZON, "I've had 2; it won't.", "i ve had num_num ; it won t ."),
        (TextForm(), "Don't (see https://a.org/x?y=1).", "Don't ( see https://a.org/x?y=1 ) ."),
        (TextForm(), "汤很好ok。", "汤 很 好 ok 。"),
        (TextForm(), "👩‍👩‍👧top-notch", "👩‍👩‍👧 top-notch"),
        (TextForm(), "cafe\u0301", "café"),
    ],
)
def test_raw_text_is_brought_into_the_form(form, raw, words):
    assert form.normalise(raw) == words


@given(st.text(), st.sampled_from([TextForm(), YELP]))
def test_words_cover_all_but_white_space_in_order(text, form):
    words = form.split(text)
    assert "".join(text[word.start : word.end] for word in words) == "".join(text.split())
    assert [word.text for word in words] == form.words(text)


def test_forms_are_detected():
    assert detect_form(["it was n't _num_ , sadly .", "it 's good ."]) == YELP
    assert detect_form(["it wasn t num_num , sadly .", "it s good ."]) == AMAZON
    assert detect_form(["It wasn't 3, sadly.", "Good."]) == TextForm()
    assert detect_form(["汤很好。", "服务很差。"]).unspaced
