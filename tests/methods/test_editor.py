import itertools
import random

import numpy as np

from stx_jax.methods.editor import kernels
from stx_jax.methods.editor.config import DecodeConfig
from stx_jax.methods.editor.phrases import learn_phrases
from stx_jax.methods.editor.table import PhraseTable
from stx_jax.style.word_ids import END, PAD
from tests.support import encoded, quick_jit, untrained

SENTENCE, STYLES = [300, 301, 302, 303, 304, END], np.array([[0, 1]])


def row(tokens, length=12):
    return np.array([[*tokens, *[PAD] * (length - len(tokens))]])


def test_a_window_on_the_shared_cache_equals_reading_the_whole_sentence():
    method, params, _ = untrained("editor", model__layers=2)
    window = [310, 311, 303, 304, END]
    branched = quick_jit(kernels.read_windows, static_argnums=0)(
        method.network,
        params["editor"],
        {
            "tokens": row(SENTENCE),
            "styles": STYLES,
            "starts": np.array([[2]]),
            "windows": row(window, DecodeConfig.window)[None],
        },
    )
    batch = {"tokens": row([*SENTENCE[:2], *window], 20), "styles": STYLES}
    whole = quick_jit(kernels.read, static_argnums=0)(method.network, params["editor"], batch)
    np.testing.assert_allclose(branched[0, :, 0, :5], whole[0, :, 2:7], atol=1e-4)


def test_a_fill_found_with_the_cache_is_as_likely_as_when_it_stands_in_the_sentence():
    method, params, _ = untrained("editor", model__layers=2)
    size, compiled = method.network.vocab_size, quick_jit(kernels.propose, static_argnums=(0, 1))
    appeal = np.random.default_rng(0).normal(size=(2, size))
    barred = np.where(np.arange(size) < 300, -1e9, 0)

    def propose(tokens, end):
        span = {"starts": np.array([[2]]), "ends": np.array([[end]])}
        batch = {"tokens": row(tokens), "styles": STYLES, **span}
        return compiled(method.network, 3, params["editor"], appeal, barred, batch)

    found = propose(SENTENCE, 3)
    for padded, likelihood in zip(found.fills[0, 0].tolist(), found.likelihood[0, 0], strict=True):
        fill = [token for token in padded if token != PAD]
        assert all(token >= 300 for token in fill)
        standing = propose([*SENTENCE[:2], *fill, *SENTENCE[3:]], 2 + len(fill)).original[0, 1, 0]
        np.testing.assert_allclose(likelihood, standing, atol=1e-3)


def test_substitutions_are_learnt_from_shared_surroundings():
    nouns = ["".join(letters) for letters in itertools.product("bcdfg", "aeiou", "lmnr")]
    draw = random.Random(0)
    frames = [draw.sample(nouns, 4) for _ in range(300)]

    def lines(*middles):
        return [f"{a} {b} {middles[i % 3]} {c} {d}" for i, (a, b, c, d) in enumerate(frames)]

    vocabulary, text = encoded(
        old=lines("hath", "came to pass", "verily"), new=lines("has", "happened", "")[::-1]
    )
    table = PhraseTable(learn_phrases(text, 1), vocabulary, 0, 1)
    words = ["bal", "hath", "cel", "came", "to", "pass", "dim", "verily", "fon"]
    found = {
        (" ".join(words[s.start : s.end]), " ".join(vocabulary.words[word] for word in s.ids))
        for s in table.matches(vocabulary.ids(words))
        if s.odds > 0
    }
    assert found == {("hath", "has"), ("came to pass", "happened"), ("verily", "")}
    assert abs(table.sureness - 2 / 5) < 0.01  # two of five style words have one sure substitute
    assert abs(table.removal - 1 / 2) < 0.01


def test_all_outside_an_edit_stays_byte_for_byte(model_of):
    source = (
        "\tThe SOUP  at Zoë’s\u00a0was terrible 😀 (see https://a.org/Awful?x=1, 好吃, $14.50). "
    )
    (result,) = model_of("editor").transfer(source, "positive")
    (edit,) = result.rewrites[0].edits
    assert source[edit.start : edit.end] == "terrible"
    assert result.rewrites[0].text == source.replace("terrible", edit.replacement)


def test_kept_words_stay_and_the_status_says_the_style_was_missed(model_of):
    (result,) = model_of("editor").transfer("the soup was terrible .", "positive", keep="Terrible")
    assert {"soup", "terrible"} <= set(result.rewrites[0].text.split())
    assert (result.status == "ok") == (result.rewrites[0].style_score > 0.5)
