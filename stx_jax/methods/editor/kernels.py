"""The editor's three compiled questions about a batch of sentences.

Each row has its `tokens`, ending in END, and two `styles`: the one to leave and the target.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from stx_jax.contracts import IMPOSSIBLE, Params
from stx_jax.methods.editor.modules import HoleModel
from stx_jax.nn.losses import token_log_likelihood
from stx_jax.nn.masked import after_start
from stx_jax.style.word_ids import PAD

FILL_WORDS = 3  # proposed for a hole at most, each one token
HOLE_TOKENS = 5


class Proposals(NamedTuple):
    fills: Int[Array, "rows spans fills FILL_WORDS"]
    likelihood: Float[Array, "rows spans fills"]  # in the target style
    original: Float[Array, "rows 2 spans"]  # of what the span holds now, in each style


jax.export.register_namedtuple_serialization(Proposals, serialized_name="stx_jax.Proposals")


def read(
    network: HoleModel, params: Params, batch: dict[str, Array]
) -> Float[Array, "rows 2 length"]:
    """Each token's log-probability in both styles."""
    model, tokens = network.bind(params), _twice(batch["tokens"])
    before, _ = model.forward(after_start(tokens), batch["styles"].reshape(-1))
    return _by_style(token_log_likelihood(model.logits(before), tokens) * (tokens != PAD))


def read_windows(
    network: HoleModel, params: Params, batch: dict[str, Array]
) -> Float[Array, "rows 2 edits window"]:
    """The same for `windows` that branch off at `starts`, sharing the sentence's cache."""
    model, styles = network.bind(params), batch["styles"].reshape(-1)
    tokens, starts, windows = (_twice(batch[name]) for name in ("tokens", "starts", "windows"))
    before, trunk = model.forward(after_start(tokens), styles)
    later, _ = model.branch(windows[..., :-1], styles, starts, trunk)
    states = jnp.concatenate([_at(before, starts)[:, :, None], later], axis=2)
    return _by_style(token_log_likelihood(model.logits(states), windows) * (windows != PAD))


def propose(
    network: HoleModel,
    beams: int,
    params: Params,
    appeal: Float[Array, "styles vocab"],
    barred: Float[Array, " vocab"],
    batch: dict[str, Array],
) -> Proposals:
    """Fills for the holes from `starts` to `ends`: the empty one, then `beams` of each length.

    The search prefers tokens with more `appeal` in the target style than in the other.
    """
    model, styles = network.bind(params), batch["styles"].reshape(-1)
    tokens, starts, ends = (_twice(batch[name]) for name in ("tokens", "starts", "ends"))
    before, trunk = model.forward(after_start(tokens), styles)
    after = _at(model.backward(tokens, styles), ends)[:, :, None]

    places = jnp.minimum(starts[..., None] + jnp.arange(HOLE_TOKENS + 1), tokens.shape[1] - 1)
    early, late = model.fill_terms(before, after)
    held = model.join(_at(before, places), _at(early, places) + late)
    goes_on = jax.nn.log_sigmoid(-held.closes[..., :-1]) + token_log_likelihood(
        model.logits(held.state[:, :, :-1]), _at(tokens, places[..., :-1])
    )
    sizes = (ends - starts)[..., None]
    closes = jnp.take_along_axis(jax.nn.log_sigmoid(held.closes), sizes, axis=-1)[..., 0]
    original = jnp.sum(goes_on * (jnp.arange(HOLE_TOKENS) < sizes), axis=-1) + closes

    # From here on, only the target style's half.
    trunk, after, late, filled = jax.tree.map(lambda x: x[1::2], (trunk, after, late, held))
    filled = jax.tree.map(lambda x: x[:, :, :1], filled)
    (rows, spans), target = batch["starts"].shape, batch["styles"][:, 1]
    push = jnp.clip(appeal[target] - appeal[batch["styles"][:, 0]], -2, 2) + barred
    fills = jnp.full((rows, spans, 1, FILL_WORDS), PAD, jnp.int32)
    likelihood = pushed = jnp.zeros((rows, spans, 1))
    found, branch_cache = [(fills, jax.nn.log_sigmoid(filled.closes))], None
    for depth in range(FILL_WORDS):
        step = jax.nn.log_softmax(model.logits(filled.state))
        step += jax.nn.log_sigmoid(-filled.closes)[..., None]
        totals = (pushed[..., None] + step + push[:, None, None]).reshape(rows, spans, -1)
        best, chosen = jax.lax.top_k(totals, beams)
        parents, token = jnp.divmod(chosen, step.shape[-1])
        gained = best - _of(pushed, parents) - _at(push, token)
        likelihood, pushed = _of(likelihood, parents) + gained, best
        fills = _of(fills, parents).at[..., depth].set(token)
        branch_cache = jax.tree.map(lambda x, parents=parents: _of_flat(x, parents), branch_cache)
        branch_starts = jnp.repeat(batch["starts"], beams, axis=1)
        fed = token.reshape(rows, -1, 1)
        state, branch_cache = model.branch(fed, target, branch_starts, trunk, branch_cache)
        state = state.reshape(rows, spans, beams, -1)
        filled = model.join(state, model.fill_terms(state, after)[0] + late)
        closed = likelihood + jax.nn.log_sigmoid(filled.closes)
        found.append((fills, jnp.where(best > IMPOSSIBLE / 2, closed, IMPOSSIBLE)))
    fills, likelihood = (jnp.concatenate(parts, axis=2) for parts in zip(*found, strict=True))
    return Proposals(fills, likelihood, _by_style(original))


def _twice(values: Array) -> Array:
    return jnp.repeat(values, 2, axis=0)


def _by_style(values: Array) -> Array:
    return values.reshape(-1, 2, *values.shape[1:])


def _at(values: Array, places: Array) -> Any:
    """Each row's values at that row's places."""
    return jax.vmap(lambda row, at: row[at])(values, places)


def _of(values: Array, parents: Int[Array, "rows spans beams"]) -> Any:
    return jax.vmap(_at)(values, parents)


def _of_flat(values: Array, parents: Int[Array, "rows spans beams"]) -> Array:
    return _of(values.reshape(*parents.shape, *values.shape[2:]), parents).reshape(values.shape)
