"""Meaning: what the rewrite lost and invented, apart from words of style."""

import numpy as np
from jaxtyping import Float

from stx_jax.checks.critic.reading import Reading, Side
from stx_jax.style.names import name_spans
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.protection import placeholders
from stx_jax.text.words import TextForm, is_link

_COMMON, _RARE = np.log(5e-3), np.log(1e-4)  # frequencies of words with no content and with most
_STYLE_WORD = 2.0  # nats of leaning at which a word is all style
_AKIN = 0.35  # the cosine distance between two words that could fill the same place


def meaning_signals(
    source: Side, rewrite: Side, styles: tuple[int, int], vocabulary: Vocabulary
) -> dict[str, float]:
    likeness = _word_vectors(source) @ _word_vectors(rewrite).T
    lost, gained = 1 - likeness.max(axis=1), 1 - likeness.max(axis=0)
    ids = vocabulary.ids(source.words), vocabulary.ids(rewrite.words)
    frequencies = (vocabulary.log_frequency[:, words].max(axis=0) for words in ids)
    old, new = (0.05 + ((_COMMON - log_p) / (_COMMON - _RARE)).clip(0, 1) for log_p in frequencies)
    plain = new * (1 - (vocabulary.leaning(ids[1], *styles[::-1]) / _STYLE_WORD).clip(0, 0.95))
    stays = np.isin(source.words, rewrite.words)
    is_new = ~np.isin(rewrite.words, source.words)
    loss, gain = np.log1p(2 * old @ lost), np.log1p(2 * new @ (gained * is_new))
    return {
        "lost": loss - 1,
        "worst_loss": 4 * np.max(old * (lost - _AKIN).clip(0)) - 1,
        "gained": gain - 0.5,
        "dropped": 2 * max(loss - gain, 0) - 1,
        "added": 2 * max(gain - loss, 0),
        "invented": 8 * plain @ (gained - _AKIN).clip(0) / (plain.sum() + 0.3) - 1,
        # A word that stays, and yet reads differently, has been put to another use.
        "drift": 2 * np.log1p(2 * old @ (lost * stays)) - 1,
        "replaced": np.log1p(2 * lost @ ~stays) - 1,
        "share_changed": 4 * (source.distance == 0).mean() - 1,
    }


def changes_a_fact(
    source: str, rewrite: str, styles: tuple[int, int], vocabulary: Vocabulary
) -> bool:
    """Whether a name, number, link or placeholder went or came. A model barely notices those."""
    token, texts = vocabulary.form.number_token, (source, rewrite)
    form = TextForm(True, True, "clitic", token * (token in source or token in rewrite))
    names = {
        word
        for text in texts
        for start, end in name_spans(text, vocabulary)
        for word in form.words(text[max(start, 0) : end])
    }

    def is_fact(word: str) -> bool:
        if word in names and word[0].isalpha():  # unless it is one style's name, like "Yahweh"
            ids = vocabulary.ids([word])
            is_titled = vocabulary.spellings[ids[0]].istitle()
            return not (is_titled and abs(vocabulary.leaning(ids, *styles)[0]) > _STYLE_WORD / 2)
        return word == token or is_link(word) or any(map(str.isdigit, word))

    before, after = (
        {*filter(is_fact, form.words(text)), *(text[a:b] for a, b in placeholders(text))}
        for text in texts
    )
    return before != after


def _word_vectors(reading: Reading) -> Float[np.ndarray, "words width"]:
    vectors = np.zeros((len(reading.words), reading.states.shape[1]), np.float32)
    real = reading.word_of >= 0
    np.add.at(vectors, reading.word_of[real], reading.states[real])
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
