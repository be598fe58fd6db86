import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

from stx_jax.decoding.continuations import Beams, best_continuations
from stx_jax.decoding.search import is_real
from stx_jax.style.word_ids import END, PAD, SPECIAL_COUNT

best = jax.jit(best_continuations, static_argnums=(2, 3))


@pytest.mark.parametrize(
    ("vocab", "count", "normalise"), [(9, 80, True), (300, 1, True), (307, 5, False)]
)
@settings(max_examples=30)
@given(seed=st.integers(0, 10**6))
def test_the_best_continuations_are_those_of_trying_every_one(vocab, count, normalise, seed):
    random = np.random.default_rng(seed)
    logits = 3 * random.normal(size=(1, 3, vocab)).astype(np.float32)
    logits[..., :SPECIAL_COUNT] += random.choice([0, 10])  # tempting, though only END is allowed
    beams = Beams(random.normal(size=(1, 3)), *(random.random((2, 1, 3)) < [[[0.3]], [[0.7]]]))
    log_p, every = (log_softmax(logits, -1) if normalise else logits)[0], []
    for beam, (score, finished, has_room) in enumerate(zip(*(p[0] for p in beams), strict=True)):
        allowed = [END, *range(SPECIAL_COUNT, vocab)] if has_room else [END]
        options = [(score + log_p[beam, token], token, beam) for token in allowed]
        every += [(score, PAD, beam)] if finished else options
    expected = sorted(every, reverse=True)[:count]

    found = np.concatenate(best(beams, logits, count, normalise)).T
    np.testing.assert_allclose(found[is_real(found[:, 0])], expected, atol=1e-4)
    assert (found[:, 1] < vocab).all()
