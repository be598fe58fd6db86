import jax
import numpy as np
import optax
import pytest

from stx_jax.api.model import load_rewriter
from stx_jax.corpora.toy import toy_corpus
from stx_jax.methods.adaptive.losses import style_embeddings
from stx_jax.nn.losses import token_log_likelihood
from stx_jax.rewriting.options import Options
from stx_jax.style.word_ids import PAD
from stx_jax.testing import SOURCES, is_flipped
from tests.support import quick_jit, untrained


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_two_losses_keep_their_gradients_apart(recipe):
    method, params, batch = untrained("adaptive", recipe=recipe)
    for update in method.updates():
        grads, _ = quick_jit(jax.grad(update.loss, has_aux=True))(params, batch, jax.random.key(0))
        reached = {group for group in grads if optax.tree.norm(grads[group]) > 0}
        assert reached == {update.group}


@pytest.mark.parametrize(
    ("fusion", "search", "pooled"),
    [
        ("add", "greedy", True),
        ("batch_instance", "sample", True),
        ("add", "beam", True),
        pytest.param("batch_instance", "beam", True, marks=pytest.mark.slow),
        pytest.param("spatial", "beam", True, marks=pytest.mark.slow),
        pytest.param("spatial", "beam", False, marks=pytest.mark.slow),
    ],
)
def test_cached_decoding_equals_uncached(fusion, search, pooled):
    fields = {"model__fusion": fusion, "model__layers": 2, "decode__search": search}
    method, params, batch = untrained("adaptive", **fields)
    method.generator.pooled = pooled
    source, weight = batch["source"][0], np.full(4, 2, np.float32)
    moments = np.ones((2, 96), np.float32)
    rows = {"tokens": source, "target": np.ones(4, int), "weight": weight, "seed": np.arange(4)}
    rows["z"] = quick_jit(lambda p: method.autoencoder.bind(p).encode(source))(
        params["autoencoder"]
    )
    found = quick_jit(method.generator.search_batch)(params, moments, rows)

    @quick_jit
    def uncached(tokens):
        model, styles = method.autoencoder.bind(params["autoencoder"]), style_embeddings(params)
        positions = np.arange(tokens.shape[1])
        memory = model.fuse(
            model.encode(source), styles[rows["target"]], weight, positions, moments
        )
        return (token_log_likelihood(model.decode(tokens, memory), tokens) * (tokens != PAD)).sum(1)

    for beam in range(found.tokens.shape[1]):
        np.testing.assert_allclose(found.scores[:, beam], uncached(found.tokens[:, beam]), 1e-3)


@pytest.mark.slow
def test_the_raw_weight_is_available(model_of):
    model, dev = model_of("adaptive"), toy_corpus().dev

    def moved(weight):
        results = model.transfer(dev["negative"][:20], "positive", weight=weight)
        results += model.transfer(dev["positive"][:20], "negative", weight=weight)
        return np.mean([result.rewrites[0].style_score for result in results])

    assert moved(0) + 0.1 < moved(4)


@pytest.mark.slow
def test_one_raw_decode_transfers(trained):
    raw, _ = load_rewriter(trained("adaptive"), {}, raw=True)
    results = raw.rewrite(SOURCES["negative"][:10], Options("positive"))
    flipped = [is_flipped(r.source, r.rewrites[0].text, "negative", "positive") for r in results]
    assert sum(flipped) >= 6


@pytest.mark.slow
def test_strength_ends_where_rewrites_are_still_readable(trained):
    rewriter, _ = load_rewriter(trained("adaptive"), {})
    (level,) = rewriter.levels(Options("positive", strength=1))
    assert 0 < level <= rewriter.dial.strongest < rewriter.dial.levels[-1]


@pytest.mark.slow
def test_intensifying_skips_the_weights_that_only_reword_or_garble(trained):
    rewriter, _ = load_rewriter(trained("adaptive"), {})
    own, other = (rewriter.levels(Options("positive", s)) for s in ("positive", "negative"))
    assert min(other) < min(own) and max(own) == rewriter.dial.strongest


@pytest.mark.slow
def test_intensifying_never_weakens(model_of):
    model, lines = model_of("adaptive"), toy_corpus().dev["negative"][:30]
    results = model.transfer(lines, "negative", source="negative")
    before = [found.probabilities["negative"] for found in model.classify(lines)]
    after = [result.rewrites[0].style_score for result in results]
    assert any(result.status == "ok" for result in results)
    assert all(new >= old - 1e-9 for old, new in zip(before, after, strict=True))
