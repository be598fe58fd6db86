import pytest
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.methods.pretrained.surface import UNSPELT, Surface, shown
from stx_jax.text.words import TextForm

YELP = TextForm(lowercase=True, tokenised=True, apostrophes="clitic", number_token="_num_")


def ascii_only(word):
    return "".join(c if c.isascii() else UNSPELT for c in word)


@pytest.mark.parametrize(
    ("text", "prose", "written", "restored"),
    [
        (
            "i did n't like _num_ dishes .",
            "I didn't like 2 dishes.",
            "I loved 2 dishes, and I'd return.",
            "i loved _num_ dishes , and i 'd return .",
        ),
        ("the soup was bad.", "The soup was bad.", "The soup was great!", "the soup was great!"),
        ("He was VERY RUDE.", "He was VERY RUDE.", "He was VERY nice.", "He was VERY NICE."),
        (" Bad  soup,\t$14.50 ", "Bad soup, $14.50", "Good soup, $14.50", " Good soup,\t$14.50 "),
    ],
)
def test_changes_are_written_in_the_sources_form(text, prose, written, restored):
    assert shown(text, YELP) == prose
    assert Surface(text, YELP, str).restore(written) == restored


def test_pairs_may_teach_case_and_spacing():
    surface = Surface("ok , see you then .", TextForm(), str)
    assert surface.restore("OK, see you then.") == "OK, see you then."


def test_what_is_unspelt_comes_back_from_the_source_or_not_at_all():
    surface = Surface("Zoë was rude to Ann 😀", TextForm(), ascii_only)
    assert surface.unspelt == [(0, 3), (20, 21)]
    assert surface.restore(f"Zo{UNSPELT} was kind to Bob {UNSPELT}") == "Zoë was kind to Bob 😀"
    assert surface.restore(f"Zo{UNSPELT} was ru{UNSPELT} to Ann {UNSPELT}") == ""


@given(
    st.text("abI Z.,'n t_é😀\t$2", min_size=1).filter(str.strip),
    st.sampled_from([YELP, TextForm()]),
)
def test_a_copy_restores_its_source(text, form):
    assert Surface(text, form, str).restore(shown(text, form)) == text
