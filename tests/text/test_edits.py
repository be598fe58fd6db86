import itertools

from hypothesis import given
from hypothesis import strategies as st

from stx_jax.contracts import Candidate, Request
from stx_jax.rewriting.alignment import aligned, changed_words
from stx_jax.text.edits import Edit, apply_edits, edits_between, touches

TEXT = st.lists(st.sampled_from([*"ab ,.'\t\n汤😀\u0301", "soup", "n't", "  "])).map("".join)


@given(TEXT, TEXT)
def test_edits_rebuild_the_rewrite_and_never_overlap(source, rewrite):
    edits = edits_between(source, rewrite)
    assert apply_edits(source, edits) == rewrite
    assert all(a.end <= b.start for a, b in itertools.pairwise(edits))


def test_an_edit_is_of_whole_words():
    assert edits_between("It wasn't 'bad'.", "It was 'bland'.") == [
        Edit(3, 9, "was"),
        Edit(11, 14, "bland"),
    ]


def test_a_span_is_touched_from_inside_and_a_border_by_crossing():
    assert [touches(at, at, [(2, 4)]) for at in (2, 3, 4)] == [False, True, False]
    assert [touches(*edit, [(3, 3)]) for edit in ((1, 3), (2, 4), (3, 5))] == [False, True, False]


def test_a_candidate_drops_the_edits_of_what_is_protected():
    request = Request("Ann was very rude.", ((0, 3),), "rude", "kind")
    expected = Candidate("Ann was kind.", 0.5 - 3, (Edit(8, 17, "kind"),))
    assert aligned(request, Candidate("She was kind.", 0.5)) == expected
    assert changed_words(request.text, expected) == 3
