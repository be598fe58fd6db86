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
    beams = width(config)
    if config.search == "sample":
        return sample(step, cache, limits, length, beams, keys, config.temperature, normalise)
    return beam_search(step, cache, limits, length, beams, narrow_start, normalise)


def beam_search(
    step: Step,
    cache: Cache,
    limits: Int[Array, " rows"],
    length: int,
    beams: int,
    narrow_start: bool = False,
    normalise: bool = False,
) -> Hypotheses:
    """The likeliest sentences, best first, of at most `limits` tokens with their END.

    One beam is greedy decoding. `cache` has no beam axis yet. `narrow_start` takes the first step
    with one beam, which saves nearly a step, and compiles `step` twice.
    """

    def choose(live: Beams, logits: Array, _: Array) -> tuple[Array, Array, Array | None]:
        scores, tokens, parents = best_continuations(live, logits, beams, normalise)
        return scores, tokens, parents if beams > 1 else None

    only_first = jnp.where(jnp.arange(1 if narrow_start else beams) == 0, 0.0, IMPOSSIBLE)
    return _extend(step, cache, limits, length, only_first, choose, narrow_start and beams > 1)


def sample(
    step: Step,
    cache: Cache,
    limits: Int[Array, " rows"],
    length: int,
    draws: int,
    keys: PRNGKeyArray,
    temperature: float = 1.0,
    normalise: bool = False,
) -> Hypotheses:
    """Independent draws for each row, from that row's own key."""

    def choose(live: Beams, logits: Array, position: Array) -> tuple[Array, Array, Array | None]:
        log_p = jax.nn.log_softmax(logits) if normalise else logits
        totals = live.totals(log_p, jnp.arange(log_p.shape[-1]))
        step_keys = jax.vmap(jax.random.fold_in, (0, None))(keys, position)
        tokens = jax.vmap(jax.random.categorical)(step_keys, totals / temperature)
        return jnp.take_along_axis(totals, tokens[..., None], axis=-1)[..., 0], tokens, None

    return _extend(step, cache, limits, length, jnp.zeros(draws), choose)


def _extend(
    step: Step,
    cache: Cache,
    limits: Int[Array, " rows"],
    length: int,
    first_scores: Float[Array, " beams"],
    choose: Callable[[Beams, Array, Array], tuple[Array, Array, Array | None]],
    first_step_widens: bool = False,
) -> Hypotheses:
    """Carries the cache with rows and beams on one axis, so that XLA can update it in place."""
    rows, beams = len(limits), len(first_scores)
    limits = jnp.minimum(limits, length)

    def finished(last: Array) -> Array:
        return (last == END) | (last == PAD)

    def advance(state: tuple[Any, ...]) -> tuple[Any, ...]:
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
    if first_step_widens:
        state = advance(state)
    state = jax.lax.while_loop(
        lambda state: (state[0] < length) & ~finished(state[1]).all(), advance, state
    )
    return Hypotheses(state[2], state[3])
