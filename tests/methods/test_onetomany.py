import jax
import numpy as np
import optax
import pytest

import stx_jax
from stx_jax.api.model import load_rewriter
from stx_jax.corpora.toy import toy_corpus
from stx_jax.methods.onetomany.losses import Objective
from stx_jax.methods.onetomany.network import of_style
from stx_jax.methods.words.adapter import WordRequest
from stx_jax.rewriting.options import Options
from stx_jax.style.word_ids import END, PAD
from tests.support import quick_jit, untrained


@pytest.mark.slow
def test_back_translation_reaches_both_decoders_and_encoders_through_the_bridge():
    method, params, batch = untrained("onetomany", recipe="paper")
    # Only style 0 has anything to rebuild, so style 1's networks can be reached in just one way.
    batch["target"][1] = PAD

    @quick_jit
    @jax.grad
    def gradient(params):
        return Objective(method.network).generator(params, batch, jax.random.key(0))[1][
            "back_translation"
        ]

    def reached(params):
        grads = gradient(params)["generator"]
        return {
            (name, style)
            for name in ("content_encoder", "decoder")
            for style in (0, 1)
            if optax.tree.norm(of_style(grads[name], style)) > 0
        }

    assert len(reached(params)) == 4
    bridge = params["generator"]["bridge"]["params"]["Dense_1"]
    bridge["kernel"] *= 0
    assert reached(params) == {("content_encoder", 1), ("decoder", 0)}


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_cached_decoding_equals_uncached(recipe):
    method, params, batch = untrained("onetomany", recipe=recipe)
    params, source = of_style(params["generator"], 1), batch["source"][0]
    z = np.random.default_rng(0).normal(size=(*source.shape, 32)).astype(np.float32)
    found = quick_jit(method.generator.decode)(
        params, z, source, np.full(4, 7), None, np.zeros((4, 1))
    )
    for beam in range(found.tokens.shape[1]):
        tokens = found.tokens[:, beam]
        whole = quick_jit(method.network.log_likelihood)(params, z, source, tokens) * (
            tokens != PAD
        )
        assert (tokens == END).sum(axis=1).tolist() == [1] * 4
        np.testing.assert_allclose(found.scores[:, beam], whole.sum(axis=1), rtol=1e-3)


def test_shared_networks_have_one_copy():
    _, params, _ = untrained("onetomany", model__share_encoders=True)
    copies = {name: len(jax.tree.leaves(tree)[0]) for name, tree in params["generator"].items()}
    assert (copies["content_encoder"], copies["style_encoder"], copies["decoder"]) == (1, 1, 2)


@pytest.mark.slow
def test_retrieval_finds_sentences_with_the_same_content(trained):
    rewriter, _ = load_rewriter(trained("onetomany"), {})
    topics, bank = rewriter.tables["topics_1"], rewriter.writer.generator.bank
    words = tuple(rewriter.writer.vocabulary.words[word] for word in topics[7] if word)
    nearest = bank.nearest(rewriter.tables, WordRequest(words, (), 0, 1, seed=0))
    assert np.array_equal(topics[nearest[0]], topics[7])


@pytest.mark.slow
def test_codes_come_from_the_seed_or_from_the_users_example(trained):
    rewriter, _ = load_rewriter(trained("onetomany"), {})

    def codes(seed, like=()):
        request = WordRequest(("soup",), (False,), 0, 1, seed, like=like)
        return rewriter.writer.generator.bank.choose(rewriter.params, rewriter.tables, request)

    example = ("the", "staff", "was", "friendly")
    assert np.array_equal(codes(1), codes(1)) and not np.array_equal(codes(1), codes(2))
    assert np.array_equal(codes(1, example), codes(2, example))
    assert not np.array_equal(codes(1, example), codes(1, ("delicious", "soup")))


@pytest.mark.parametrize("word", ["friendly", "kind"])
@pytest.mark.slow
def test_an_example_steers_the_rewrite(model_of, word):
    like = f"the waiter was {word} ."
    (result,) = model_of("onetomany").transfer("the host was rude .", "positive", like=like)
    assert result.rewrites[0].text == f"the host was {word} ."


@pytest.mark.slow
def test_draws_differ_through_the_code_alone(trained):
    def share_that_differs(**config):
        raw, _ = load_rewriter(trained("onetomany"), config, raw=True)
        results = raw.rewrite(toy_corpus().dev["negative"][:20], Options("positive", n=5))
        return np.mean([len({draw.text for draw in result.rewrites}) > 1 for result in results])

    assert share_that_differs() >= 0.7
    assert share_that_differs(**{"decode.codes": "mean"}) == 0


@pytest.mark.slow
def test_an_example_steers_through_its_code_and_not_without_it(trained, monkeypatch):
    raw, settings = load_rewriter(trained("onetomany"), {}, raw=True)
    lines = [f"the {who} was rude ." for who in ("host", "waiter", "manager")]

    def obeyed():
        return sum(
            word in result.rewrites[0].text
            for word in ("friendly", "kind")
            for result in raw.rewrite(lines, Options("positive", like=f"the staff was {word} ."))
        )

    assert settings.decode.like_bonus == 0
    assert obeyed() == 6
    bank = raw.writer.generator.bank
    monkeypatch.setattr(bank, "choose", lambda *_: bank.mean(raw.tables, 1)[None])
    assert obeyed() <= 3


@pytest.mark.parametrize("field", [{"decode.search": "sample"}, {"decode.codes": "retrieved"}])
@pytest.mark.slow
def test_other_ways_to_decode_transfer_too(trained, field):
    model = stx_jax.load(trained("onetomany"), field)
    results = model.transfer(toy_corpus().dev["negative"][:10], "positive")
    assert sum(result.status == "ok" for result in results) >= 9
