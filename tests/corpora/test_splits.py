import itertools

import pytest

from stx_jax.corpora.splits import check_trainable, sentence_key, split_aligned, split_styles
from stx_jax.errors import UsageError


def numbered(word, count):
    return [f"{word} {index}." for index in range(count)]


@pytest.mark.parametrize("split", [split_styles, split_aligned])
def test_no_sentence_is_in_two_splits(split):
    shared = numbered("Thé line", 100)
    corpus = split({"a": shared * 2, "b": [line.upper()[:-1] for line in shared[::-1]] * 2})
    keys = [
        set(map(sentence_key, itertools.chain(*part.values())))
        for part in (corpus.train, corpus.dev, corpus.test)
    ]
    assert all(keys)
    assert sum(map(len, keys)) == len(set.union(*keys)) == 100


def test_each_style_gives_a_small_share_and_nothing_is_discarded():
    lines = {"common": numbered("a", 12_000) + ["Thanks!"] * 5000, "rare": numbered("b", 240)}
    corpus = split_styles(lines)
    assert [len(part) for part in corpus.test.values()] == [500, 12]
    for style, given in lines.items():
        assert sorted(corpus.train[style] + corpus.dev[style] + corpus.test[style]) == sorted(given)


def test_the_seed_decides_the_split():
    lines = {"a": numbered("a", 100), "b": numbered("b", 100)}
    assert split_styles(lines, 1) == split_styles(lines, 1) != split_styles(lines, 2)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ({"a": numbered("a", 50)}, "only one style"),
        ({"a": numbered("a", 50), "b": numbered("b", 2) * 50}, "Too little text: 'b' has 2"),
        ({"a": numbered("a", 200), "b": numbered("a", 200)[::-1]}, "the same text"),
    ],
)
def test_untrainable_corpora_are_refused(lines, message):
    with pytest.raises(UsageError, match=message):
        check_trainable(split_styles(lines))
