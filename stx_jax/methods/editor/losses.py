"""The editor's training: plain likelihood of sentences, and of a hole at every position."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from stx_jax.contracts import Batch, Metrics, Params
from stx_jax.methods.editor.modules import HoleModel
from stx_jax.nn.losses import token_log_likelihood
from stx_jax.nn.masked import after_start, token_mean
from stx_jax.nn.rows import merge_styles
from stx_jax.style.word_ids import PAD

# A hole goes on for one more token with this chance. As that has no memory, a half-filled hole
# is just another hole, and one prediction per position trains fills of any length.
HOLE_GOES_ON = 0.6


def likelihood_loss(
    network: HoleModel, params: Params, batch: Batch, key: PRNGKeyArray
) -> tuple[Float[Array, ""], Metrics]:
    rows, styles = merge_styles(batch)
    tokens, hole_ends = rows["tokens"], rows["hole_ends"]
    model = network.bind(params["editor"], rngs={"dropout": key})

    before, _ = model.forward(after_start(tokens), styles)
    after = model.backward(tokens, styles)
    filled = model.fill(
        before, jax.nn.one_hot(hole_ends, tokens.shape[1], dtype=after.dtype) @ after
    )
    is_closed = hole_ends == jnp.arange(tokens.shape[1])
    next_token = token_log_likelihood(model.logits(filled.state), tokens)
    in_hole = jnp.where(
        is_closed,
        jax.nn.log_sigmoid(filled.closes),
        jax.nn.log_sigmoid(-filled.closes) + next_token,
    )
    terms = {
        "sentence": -token_mean(token_log_likelihood(model.logits(before), tokens), tokens != PAD),
        "hole": -token_mean(in_hole, tokens != PAD),
    }
    return terms["sentence"] + terms["hole"], terms
