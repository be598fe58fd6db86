"""The words that a rewrite may bring in."""

import pytest

from stx_jax.api.teachers_text import TeachersText
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import Pretrained
from stx_jax.corpora.toy import toy_corpus
from stx_jax.methods.adapter.lexicon import Lexicon
from stx_jax.methods.adapter.wording import Wording

PAIRS = [(f"my folks are in room {n}", f"My parents are in room {n}.") for n in range(6)]
PAIRS += [(f"gonna pay {n}", f"I will pay {n}.") for n in range(6)]
PAIRS += [("gonna meet the zorblat folks", "I will meet the quillfeather parents.")]
PAIRS = [(*pair, "usual") for pair in PAIRS]


def test_a_new_word_is_tied_to_the_word_that_it_replaces():
    lexicon = Lexicon.from_bytes(Lexicon.learn(PAIRS, 1).to_bytes())
    assert lexicon.costs["folks"]["parents"] == 0 and "parents" not in lexicon.costs["gonna"]
    assert "quillfeather" in lexicon.costs["zorblat"]


def test_words_of_few_sentences_are_not_kept():
    kept = Lexicon.learn(PAIRS + PAIRS[-1:] * 9, 5).to_bytes()
    assert b"parents" in kept and b"zorblat" not in kept and b"quillfeather" not in kept


def test_a_way_has_its_own_frame_and_a_code_takes_only_style_words():
    framed = [(f"pay {n}", f"Kindly pay {n}.", "official") for n in range(6)]
    lexicon = Lexicon.learn(PAIRS + framed, 1)
    assert lexicon.frames == {"official": ["kindly"]}
    assert lexicon.code_words("Kindly pay my parents in room 4.") == ("kindly", "parents")
    assert lexicon.replacements("her folks") == {"parents": 0}


@pytest.mark.slow
def test_only_what_the_source_calls_for_is_free():
    base = Base(Pretrained("facebook/bart-base"))
    wording = Wording(base, Lexicon.learn(PAIRS, 1), 4.0, True)
    text = "my folks recieve tkts in denver"
    columns = wording.shortlist.columns(wording.costs(text, base.encode([text])[0]), 80)
    bias = dict(zip(columns.tokens.tolist(), columns.bias.tolist(), strict=True))
    wanted = {"parents": 0, "Denver": 0, "the": 0, "receive": -0.5, "tickets": -0.5, "children": -4}
    assert {word: bias[base.encode([f" {word}"])[0][0]] for word in wanted} == wanted
    assert base.encode([" zoning"])[0][0] not in bias


def test_text_in_both_styles_checks_a_teachers_pairs():
    text = TeachersText(toy_corpus(2400).train)
    source, direction = text.shown("the soup was bland ."), ("negative", "positive")
    assert text.forms(source) == ["The soup was bland.", "the soup was bland ."]
    assert text.objections(source, "The soup was tasty.", *direction) == ()
    assert "partly in another style" in text.objections(source, "The soup was rude.", *direction)
    assert "a word that the text lacks" in text.objections(
        source, "The soup was unbland.", *direction
    )
