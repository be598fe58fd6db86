"""Beam search, greedy decoding and sampling. They see only a step function and its cache."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stx_jax.config import SearchConfig
from stx_jax.contracts import IMPOSSIBLE
from stx_jax.decoding.continuations import Beams, best_continuations
from stx_jax.style.word_ids import END, PAD, START

Cache = Any  # arrays whose first two axes are (rows, beams), and any `Shared` parts
Step = Callable[
    [Cache, Int[Array, "rows beams"], Int[Array, ""]],
    tuple[Float[Array, "rows beams vocab"], Cache],
]  # (cache, last tokens, position) to (log-probabilities, cache); with `normalise`, logits will do


class Hypotheses(NamedTuple):
    tokens: Int[Array, "rows beams length"]  # each ends in END, then PAD
    scores: Float[Array, "rows beams"]  # summed log-probabilities; see `is_real`


class Shared(NamedTuple):
    """A part of a cache that belongs to no one beam, and that the search leaves as it is."""

    value: Any


def _map_beams(function: Callable[[Array], Array], cache: Cache) -> Cache:
    def is_shared(part: Any) -> bool:
        return isinstance(part, Shared)

    return jax.tree.map(lambda p: p if is_shared(p) else function(p), cache, is_leaf=is_shared)


def is_real(scores: Any) -> Any:
    """False for the filler of a beam that is wider than the number of possible sentences."""
    return scores > IMPOSSIBLE / 2


def candidates(
    found: Hypotheses, spell: Callable[[list[int]], tuple[str, ...]]
) -> list[tuple[tuple[str, ...], float]]:
    """One row's hypotheses as words with their scores, best first."""
    pairs = zip(found.tokens.tolist(), found.scores.tolist(), strict=True)
    real = [(spell(tokens), score) for tokens, score in pairs if is_real(score)]
    return sorted(real, key=lambda candidate: -candidate[1])


def width(config: SearchConfig) -> int:
    """The hypotheses that each row has."""
    return 1 if config.search == "greedy" else config.beams


def decode(
    config: SearchConfig,
    step: Step,
    cache: Cache,
    limits: Int[Array, " rows"],
    length: int,
    keys: PRNGKeyArray,
    narrow_start: bool = False,
    normalise: bool = False,
) -> Hypotheses:
    """Sentences of at most `limits` tokens with their END. `cache` has no beam axis yet.

    A beam search gives the likeliest, best first, and one beam is greedy decoding. Sampling gives
    independent draws from each row's own key. `narrow_start` takes a beam search's first step with
    one beam, which saves nearly a step, and compiles `step` twice.
    """
    rows, count, samples = len(limits), width(config), config.search == "sample"
    beams = 1 if narrow_start and not samples else count
    first_scores = jnp.where(samples | (jnp.arange(beams) == 0), 0.0, IMPOSSIBLE)
    limits = jnp.minimum(limits, length)

    def choose(live: Beams, logits: Array, position: Array) -> tuple[Array, Array, Array | None]:
        """Scores, tokens, and the beam that each continues if it is not its own."""
        if not samples:
            scores, tokens, parents = best_continuations(live, logits, count, normalise)
            return scores, tokens, parents if count > 1 else None
        log_p = jax.nn.log_softmax(logits) if normalise else logits
        totals = live.totals(log_p, jnp.arange(log_p.shape[-1]))
        step_keys = jax.vmap(jax.random.fold_in, (0, None))(keys, position)
        tokens = jax.vmap(jax.random.categorical)(step_keys, totals / config.temperature)
        return jnp.take_along_axis(totals, tokens[..., None], axis=-1)[..., 0], tokens, None

    def finished(last: Array) -> Array:
        return (last == END) | (last == PAD)

    def advance(state: tuple[Any, ...]) -> tuple[Any, ...]:
        # The cache is carried with rows and beams on one axis, so that XLA updates it in place.
        position, last, tokens, scores, cache = state
        cache = _map_beams(lambda leaf: leaf.reshape(*last.shape, *leaf.shape[1:]), cache)
        logits, cache = step(cache, last, position)
        has_room = jnp.broadcast_to((position + 1 < limits)[:, None], last.shape)
        scores, last, parents = choose(Beams(scores, finished(last), has_room), logits, position)
        if parents is not None:
            tokens, cache = _map_beams(
                lambda leaf: leaf[jnp.arange(rows)[:, None], parents], (tokens, cache)
            )
        cache = _map_beams(lambda leaf: jax.lax.collapse(leaf, 0, 2), cache)
        last = last.astype(jnp.int32)
        return position + 1, last, tokens.at[:, :, position].set(last), scores, cache

    state = (
        jnp.int32(0),
        jnp.full((rows, beams), START, jnp.int32),
        jnp.full((rows, beams, length), PAD, jnp.int32),
        jnp.broadcast_to(first_scores.astype(jnp.float32), (rows, beams)),
        _map_beams(lambda leaf: jnp.repeat(leaf, beams, axis=0), cache),
    )
    if beams < count:
        state = advance(state)
    state = jax.lax.while_loop(
        lambda state: (state[0] < length) & ~finished(state[1]).all(), advance, state
    )
    return Hypotheses(state[2], state[3])
