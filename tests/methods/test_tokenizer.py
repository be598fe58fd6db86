import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.methods.words.tokenizer import Tokenizer
from stx_jax.style.word_ids import END, MASK, PAD, SPECIAL_COUNT
from tests.support import encoded, encoded_toy


@given(st.text() | st.text("a▁ <mask>é汤"))
def test_any_words_come_back_from_their_tokens(text):
    tokenizer = encoded_toy()[0].tokenizer
    tokens = tokenizer.encode(text.split())
    assert tokenizer.decode(tokens) == tuple(text.split())
    assert sum(tokenizer.starts_word[token] for token in tokens) == len(text.split())
    assert all(token >= SPECIAL_COUNT for token in tokens)


def test_a_large_alphabet_gets_a_token_for_each_character():
    characters = [chr(0x4E00 + index) for index in range(900)]
    tokenizer = Tokenizer.train(dict.fromkeys(characters, 5), 400)
    assert {len(tokenizer.encode_word(character)) for character in characters} == {1}


def test_spelling_word_ids_agrees_with_the_tokenizer():
    vocabulary, _ = encoded(a=["good soup"] * 9 + ["zzyzx qwv"], b=["bad soup"] * 9)
    soup, rare = vocabulary.ids(["soup", "zzyzx"])
    tokens = vocabulary.spell(np.array([[soup, PAD, MASK, rare, PAD]]), 12)
    encode = vocabulary.tokenizer.encode_word
    wanted = [*encode("soup"), MASK, *encode("zzyzx"), END]
    assert tokens[0].tolist() == wanted + [PAD] * (12 - len(wanted))


def test_evidence_is_a_smoothed_log_ratio_of_frequencies():
    vocabulary, _ = encoded(a=["good soup"] * 10, b=["bad soup"] * 100)
    good, soup, unknown = vocabulary.ids(["good", "soup", "never-seen"])
    assert np.isclose(vocabulary.evidence[0, good], np.log((0.5 + 2 / 20) / (2 / 20)))
    assert vocabulary.evidence[0, soup] == vocabulary.evidence[0, unknown] == 0


def test_names_numbers_and_links_are_fixed():
    lines = ["We saw Anna and I paid 12 at www.a.org, so we left 😀."] * 3
    vocabulary, _ = encoded(a=lines, b=[*lines, "no"])
    fixed = {word for word in vocabulary.index if vocabulary.fixed[vocabulary.index[word]]}
    assert fixed == {"anna", "12", "www.a.org", "😀"}
