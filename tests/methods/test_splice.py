import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.methods.words.alignment import allowed_changes, changed_words
from stx_jax.methods.words.sentence import read_sentence
from stx_jax.methods.words.splice import splice
from stx_jax.style.names import name_spans
from stx_jax.text.edits import apply_edits
from stx_jax.text.protection import occurrences
from tests.support import encoded

SHARED = "the soup salad at was is , it i go can will and cost _num_ buy so 's very 汤 很 。 ."


@functools.cache
def vocabulary():
    negative = [f"{SHARED} bad not n't ca wo never sadly 差 worst ."] * 20
    return encoded(negative=negative, positive=[f"{SHARED} good always 好 best !"] * 20)[0]


def spliced(source, candidate, prune=False, keep=()):
    sentence = read_sentence(
        vocabulary(), source, name_spans(source, vocabulary()) + occurrences(source, keep)
    )
    changes = allowed_changes(sentence, candidate.split(), vocabulary(), (0, 1), prune)
    return apply_edits(source, splice(sentence, changes, vocabulary()))


@pytest.mark.parametrize(
    ("source", "candidate", "wanted"),
    [
        ("The  soup\twas bad.", "the soup was good .", "The  soup\twas good."),
        ("the soup was bad .", "the soup was n't bad !", "the soup was n't bad !"),
        ("The soup was good.", "the soup was n't good .", "The soup wasn't good."),
        ("The soup wasn’t good.", "the soup was very good .", "The soup was very good."),
        ("The soup wasn't good.", "the soup was good .", "The soup was good."),
        ("It was good, sadly.", "it was good .", "It was good."),
        ("Sadly, the soup was good.", "the soup was good .", "The soup was good."),
        ("The soup was good.", "sadly , the soup was good .", "Sadly, the soup was good."),
        ("I go.", "sadly i go .", "Sadly I go."),
        ("Bad soup!", "good soup !", "Good soup!"),
        ("Bad soup", "bad soup and i go .", "Bad soup and I go."),
        ("The soup was BAD.", "the soup was very good .", "The soup was VERY GOOD."),
        ("I can't go.", "i ca go .", "I can go."),
        ("I will go.", "i will n't go .", "I won't go."),
        ("I go.", "i n't go .", "I not go."),
        ("汤很差。", "汤 很 很 好 。", "汤很很好。"),
        ('It was "bad".', 'it was " good " .', 'It was "good".'),
    ],
)
def test_changes_take_the_sources_case_and_spacing(source, candidate, wanted):
    assert spliced(source, candidate) == wanted


@pytest.mark.parametrize(
    ("source", "candidate", "wanted"),
    [
        ("It cost 14.50 and was bad.", "it cost and was good .", "It cost 14.50 and was good."),
        ("Soup at Zoë's was bad.", "soup at it is was good .", "Soup at Zoë's was good."),
        (
            "The soup at Best Buy was bad.",
            "the soup at worst buy was good .",
            "The soup at Best Buy was good.",
        ),
        ("It was bad borscht.", "it was good soup .", "It was good borscht."),
        ("It was bad.", "it was uneared .", "It was bad."),
        ("It was bad.", "it was _num_ .", "It was bad."),
        ("It was bad.", "", "It was bad."),
    ],
)
def test_names_numbers_and_unknown_words_are_neither_lost_nor_invented(source, candidate, wanted):
    assert spliced(source, candidate) == wanted


def test_keep_protects_a_phrase():
    found = spliced("Not bad and bad.", "very good and good .", keep=["not BAD"])
    assert found == "Not bad and good."


def test_pruning_drops_changes_that_are_not_about_style():
    assert spliced("The soup was bad.", "the salad was good .", prune=True) == "The soup was good."


WORDS = st.lists(
    st.sampled_from(["the", "soup", "was", "bad", "good", ",", ".", "!", "i", "汤", "好"]),
    min_size=1,
    max_size=8,
)


@given(WORDS, WORDS, st.sampled_from([" ", "  ", "\t"]), st.booleans())
def test_the_spliced_text_has_the_words_that_were_scored(source, candidate, gap, capital):
    text = gap.join(source).capitalize() if capital else gap.join(source)
    sentence = read_sentence(vocabulary(), text)
    changes = allowed_changes(sentence, candidate, vocabulary(), (0, 1), prune=False)
    edits = splice(sentence, changes, vocabulary())
    assert all(a.end <= b.start for a, b in zip(edits, edits[1:], strict=False))  # noqa: RUF007
    written = "".join(apply_edits(text, edits).lower().split())
    assert written == "".join(changed_words(sentence.words, changes))
