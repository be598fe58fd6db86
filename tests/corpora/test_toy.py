import itertools

from stx_jax.corpora.toy import TOY_STYLES, toy_corpus, toy_style_words


def test_the_seed_decides_the_corpus():
    assert toy_corpus(50) == toy_corpus(50) != toy_corpus(50, seed=1)


def test_held_out_sentences_and_references_are_never_trained_on():
    corpus = toy_corpus(1000)
    assert [len(lines) for lines in corpus.train.values()] == [1000, 1000]
    train, dev, test = (
        set(itertools.chain(*split.values())) for split in (corpus.train, corpus.dev, corpus.test)
    )
    test.update(*itertools.chain(*corpus.references.values()))
    assert not (train & dev or train & test or dev & test)


def test_references_change_the_style_words_and_nothing_else():
    corpus = toy_corpus(100, styles=TOY_STYLES)
    assert len(corpus.references) == 6
    for (source, target), reference_sets in corpus.references.items():
        old, new = toy_style_words(source), toy_style_words(target)
        assert old.isdisjoint(new)
        for line, reference in zip(corpus.test[source], reference_sets[0], strict=True):
            assert line != reference
            for before, after in zip(line.split(), reference.split(), strict=True):
                assert after in new if before in old else after == before
