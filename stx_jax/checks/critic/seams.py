"""Grammar: how much each change, and the words beside it, surprise the masked language model.

A masked model reads both ways, and so sees a seam that a left-to-right one misses.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from stx_jax.checks.critic.reading import Reader, Side
from stx_jax.style.vocabulary import Vocabulary

_REACH = 1  # word on each side of a change that is masked too
_STRIDE = 4  # tokens this far apart are masked together, so a text takes at most so many passes
_FUNCTION_WORD = np.log(2e-3)  # the least frequency of one
Surprisal = Float[np.ndarray, " tokens"]  # in nats; 0 far from any change


def surprisals(reader: Reader, texts: Sequence[Side]) -> list[Surprisal]:
    passes: dict[tuple[int, ...], int] = {}  # texts that differ only where masked share one
    asked = []
    for text, reading in enumerate(texts):
        chosen = np.flatnonzero(_distances(reading) <= _REACH)
        for remainder in set(chosen % _STRIDE):
            places, masked = chosen[chosen % _STRIDE == remainder], reading.tokens.copy()
            masked[places] = reader.mask
            number = passes.setdefault(tuple(masked.tolist()), len(passes))
            asked += [(text, number, place, reading.tokens[place]) for place in places]
    found = [np.zeros(len(reading.tokens)) for reading in texts]
    if asked:
        texts_of, numbers, places, tokens = np.transpose(asked)
        starts, encoder = np.cumsum([0, *map(len, passes)]), reader.encoder
        nats = encoder.surprisal(encoder.states(list(passes))[starts[numbers] + places], tokens)
        for index, at, value in zip(texts_of, places, nats, strict=True):
            found[index][at] = value
    return found


def guessed(text: Side) -> Surprisal | None:
    """With no further pass."""
    return None if text.guesses is None else text.guesses * (_distances(text) <= _REACH)


def grammar_signals(
    source: Side, rewrite: Side, nats: Sequence[Surprisal], vocabulary: Vocabulary
) -> dict[str, float]:
    """`nats` holds the source's and then the rewrite's."""
    before, after = (
        np.bincount(side.word_of + 1, by_token, len(side.words) + 1)[1:]
        for side, by_token in zip((source, rewrite), nats, strict=True)
    )
    rises = after[rewrite.distance > 0] - before[source.distance > 0]
    means = [by_word.sum() / max(1, np.count_nonzero(by_word)) for by_word in (before, after)]
    # Content may surprise in any good sentence, but "the" or "was" only in a broken one.
    frequency = vocabulary.log_frequency[:, vocabulary.ids(rewrite.words)].max(axis=0)
    function_words = after * (frequency > _FUNCTION_WORD)
    is_new = _distances(rewrite) == 0
    return {
        "seams": np.log1p(rises.clip(0).sum()) - 1,
        "net_seams": np.arcsinh(rises.sum() / 2),
        "surprise": 2 * np.log1p(means[1]) - 2,
        "more_surprise": np.arcsinh(means[1] - means[0]),
        "new_surprise": np.max(nats[1] * is_new) / 4 - 1,
        "function_words": np.log1p(function_words.sum()) - 1,
        "worst_function_word": function_words.max() / 4 - 1,
    }


def _distances(side: Side) -> Int[np.ndarray, " tokens"]:
    return np.append(side.distance, _REACH + 1)[side.word_of]
