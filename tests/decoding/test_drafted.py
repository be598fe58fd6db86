import random

from hypothesis import given
from hypothesis import strategies as st

from stx_jax.decoding.drafted import Search, Slots

END, PROMPT, LONGEST = 0, (9,), 16


def random_model(seed):
    def choices(prefix):
        draw = random.Random(str((seed, prefix)))
        tokens = draw.sample(range(6), 3)
        return list(
            zip(tokens, sorted((-3 * draw.random() for _ in tokens), reverse=True), strict=True)
        )

    return choices


def finish(search, choices, width, size=LONGEST):
    """The number of passes. A prefix is answered only if all its ancestors hold slots."""
    slots, held, passes = Slots(size), {}, 0
    while search.advance():
        placed = slots.place(search.wanted(width), width)
        assert 0 < len(placed) <= width and passes < 2000
        held |= {slots.lines[prefix][-1]: prefix for prefix in placed}
        for prefix in placed:
            ancestors = [prefix[:end] for end in range(1, len(prefix) + 1)]
            assert [held[slot] for slot in slots.lines[prefix]] == ancestors
            search.choices[prefix] = choices(prefix)
        passes += 1
    return passes


drafts = st.lists(st.integers(1, 5), max_size=10).map(lambda tokens: (*tokens, END))


@given(st.integers(), drafts, st.integers(1, 12))
def test_the_output_is_greedys_whatever_the_draft(seed, draft, width):
    choices, tokens = random_model(seed), PROMPT
    while tokens[-1] != END and len(tokens) < LONGEST:
        tokens += (choices(tokens)[0][0],)
    search = Search(PROMPT, draft, LONGEST)
    finish(search, choices, width)
    score = sum(choices(tokens[:end])[0][1] for end in range(1, len(tokens)))
    assert search.hypotheses() == [(tokens[1:-1], score)] * (tokens[-1] == END)


@given(st.integers(), drafts, st.integers(2, 12))
def test_branches_do_not_depend_on_the_width_of_a_pass(seed, draft, width):
    narrow, wide = (Search(PROMPT, draft, LONGEST, (3, 3)) for _ in range(2))
    finish(narrow, random_model(seed), 1, size=200)
    finish(wide, random_model(seed), width)
    assert sorted(narrow.finished) == sorted(wide.finished)
    assert len({path.tokens for path in wide.finished}) == len(wide.finished)


def test_the_draft_is_rejoined_after_each_edit():
    draft = (*range(10, 30), END)
    for edited, passes in (
        (draft, 1),
        ((*draft[:5], 99, *draft[6:]), 2),
        ((*draft[:5], *draft[7:]), 2),
        ((*draft[:5], 98, 99, *draft[6:12], 97, *draft[13:]), 4),
    ):
        search, wanted = Search(PROMPT, draft, 40), (*PROMPT, *edited, END, END, END)
        assert finish(search, lambda p, w=wanted: [(w[len(p)], 0.0)], 24, size=64) == passes
        assert search.finished[0].tokens == (*PROMPT, *edited)
