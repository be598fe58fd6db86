import pytest
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.text.edits import apply_edits, edits_between
from stx_jax.text.views import as_read, reading_view


@pytest.mark.parametrize(
    ("source", "read"),
    [
        ("ter\u00adri\u200bble \u2060\ufeff soup\u200e", "terrible soup"),
        ("bad\u202f! 10\u00a0km\u00a0; so\u3000\tfar", "bad! 10 km; so far"),
        ("cafe\u0301 ba\u200dd", "café bad"),
        (
            "👩\u200d🍳 ❤\ufe0f 1\ufe0f\u20e3 می\u200cرود",
            "👩\u200d🍳 ❤\ufe0f 1\ufe0f\u20e3 می\u200cرود",
        ),
        ("half \ud83d", "half \ufffd"),
    ],
)
def test_a_text_is_read_as_it_looks(source, read):
    assert reading_view(source).text == as_read(source) == read


@given(st.text("ab \u00ad\u00a0\u200b\t!e\u0301"), st.text("abc !"))
def test_an_edit_of_the_view_is_that_edit_of_the_source(source, wanted):
    view = reading_view(source)
    edits = list(map(view.source_edit, edits_between(view.text, wanted)))
    assert "".join(as_read(apply_edits(source, edits)).split()) == "".join(wanted.split())


def test_what_borders_an_edit_stays():
    source = "\ufeffso\u00a0\u200bba\u00add\u202f!"
    view = reading_view(source)
    edits = map(view.source_edit, edits_between(view.text, "so good!"))
    assert apply_edits(source, edits) == "\ufeffso\u00a0\u200bgood\u202f!"
    assert view.text[slice(*view.span((5, 9)))] == "bad"


def test_an_invisible_character_does_not_make_a_space_before_a_mark_count():
    assert as_read("bad\u00ad\u202f\u200b!") == as_read("bad\u202f!") == "bad!"
