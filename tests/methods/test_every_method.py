"""The suite that every method passes."""

import concurrent.futures
import shutil

import jax
import numpy as np
import pytest

import stx_jax
from stx_jax.cli.main import train
from stx_jax.corpora.toy import toy_corpus, toy_style_words
from stx_jax.methods import METHODS
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.results import apply_edits
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.model import load_model
from stx_jax.training.state import initial_state
from stx_jax.training.step import make_step
from tests.support import (
    METHOD_NAMES,
    assert_same_weights,
    call,
    quick_jit,
    tiny_arguments,
    tiny_settings,
    untrained,
)

SOURCES = {style: lines[:40] for style, lines in toy_corpus().test.items()}
STYLE_WORDS = {style: set(toy_style_words(style)) for style in SOURCES}
DIRECTIONS = [("negative", "positive"), ("positive", "negative")]


def is_flipped(source, text, old, new):
    """Judged by the toy grammar itself: only new style words, and all content in its order."""

    def content(line):
        return [w for w in line.split() if w not in STYLE_WORDS[old] | STYLE_WORDS[new]]

    words = set(text.split())
    has_style = words & STYLE_WORDS[new] and not words & STYLE_WORDS[old]
    return bool(has_style) and content(text) == content(source)


def test_the_suite_covers_every_method():
    assert set(METHOD_NAMES) == set(METHODS)


@pytest.mark.parametrize(("old", "new"), DIRECTIONS)
def test_a_tiny_model_really_transfers(model_of, method, old, new):
    results = model_of(method).transfer(SOURCES[old], to=new)
    assert np.mean([is_flipped(r.source, r.rewrites[0].text, old, new) for r in results]) >= 0.7
    assert np.mean([result.status == "ok" for result in results]) >= 0.9


def test_several_rewrites_are_distinct_and_their_edits_rebuild_them(model_of, method):
    results = model_of(method).transfer(SOURCES["negative"][:10], to="positive", n=3)
    assert np.mean([len(result.rewrites) for result in results]) > 2.5
    for result in results:
        texts = [rewrite.text for rewrite in result.rewrites]
        assert len(set(texts)) == len(texts) <= 3
        assert texts == [apply_edits(result.source, rewrite.edits) for rewrite in result.rewrites]


def test_neighbours_and_order_change_no_output(model_of, method):
    model, lines = model_of(method), SOURCES["positive"][:12]
    crowded = model.transfer(["", *lines[::-1], " and ".join(lines[:3])], to="negative", n=2)
    alone = [model.transfer(line, to="negative", n=2)[0] for line in lines]
    assert crowded[1:-1] == alone[::-1]


def test_padding_changes_no_loss(method):
    instance, params, batch = untrained(method, train__precision="float32")
    padded = {name: np.pad(rows, [(0, 0), (0, 0), (0, 3)]) for name, rows in batch.items()}
    loss = quick_jit(instance.updates()[0].loss)
    short, long = (loss(params, rows, jax.random.key(0))[0] for rows in (batch, padded))
    assert float(short) == pytest.approx(float(long), rel=1e-4)


def test_strength_moves_further_and_zero_moves_nothing(model_of, method):
    model, lines = model_of(method), SOURCES["negative"]
    at = {s: model.transfer(lines, to="positive", strength=s) for s in (0, 0.05, 0.5, 1)}
    assert [result.rewrites[0].text for result in at[0]] == lines
    assert {result.status for result in at[0]} == {"unchanged"}
    scores = [np.mean([result.rewrites[0].style_score for result in at[s]]) for s in at]
    assert np.diff(scores).min() > -0.01
    assert scores[0] < 0.1 and scores[1] < scores[3] and scores[3] > 0.85


def test_raw_text_keeps_its_form(model_of, method):
    lines = [f"The  {food} at Zoë's was terrible." for food in ("soup", "pizza", "burger", "rice")]
    results = model_of(method).transfer(lines, to="positive")
    assert any(result.status == "ok" for result in results)
    for result in results:
        text = result.rewrites[0].text
        assert " Zoë's" in text and text[0].isupper() and " ." not in text


def test_threads_get_what_one_thread_gets(model_of, method):
    model, lines = model_of(method), SOURCES["negative"][:8]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda line: model.transfer(line, to="positive")[0], lines))
    assert threaded == model.transfer(lines, to="positive")


def test_each_update_changes_only_its_own_parameters(method):
    styles = ("negative", "neutral", "positive")
    instance, params, batch = untrained(method, styles, optimizer__name="sgd", optimizer__average=0)
    updates = instance.updates()
    assert sorted(update.group for update in updates) == sorted(params)
    for update in updates:
        live = initial_state(lambda _: params, [update], np.uint32(0)).live
        after, _ = quick_jit(make_step([update], 1, 1))(live, batch)
        for group in params:
            same = jax.tree.all(jax.tree.map(np.array_equal, params[group], after.params[group]))
            assert same == (group != update.group)


def test_bfloat16_trains_and_transfers(trained, method):
    (half, params, batch), (full, _, _) = (
        untrained(method, train__precision=name) for name in ("bfloat16", "float32")
    )
    losses = [
        quick_jit(m.updates()[0].loss)(params, batch, jax.random.key(0))[0] for m in (half, full)
    ]
    assert losses[0] != losses[1] and float(losses[0]) == pytest.approx(float(losses[1]), rel=0.05)

    prepared, weights = load_model(trained(method))
    settings = tiny_settings(method, train__precision="bfloat16")
    instance = METHODS[method](settings, prepared.vocabulary)
    rewriter = Rewriter(instance, settings.rewrite, prepared, weights)
    results = rewriter.rewrite(SOURCES["negative"][:10], Options("positive"))
    assert sum(is_flipped(r.source, r.rewrites[0].text, *DIRECTIONS[0]) for r in results) >= 6


def test_stopped_and_resumed_equals_uninterrupted(trained, method, tmp_path, capsys):
    half = tiny_settings(method).train.steps // 2
    brief = f"--config.train.steps={half}", "--config.train.calibration_sentences=2"
    first = call(train, tiny_arguments(method, tmp_path, *brief), capsys)
    second = call(train, tiny_arguments(method, tmp_path), capsys)
    assert (first.status, second.status) == (0, 0)
    assert f"Resuming from step {half}" in second.err
    assert_same_weights(trained(method), tmp_path)


def test_an_exported_model_needs_nothing_else(trained, model_of, method, tmp_path):
    shutil.copytree(trained(method), tmp_path / "run")
    stx_jax.load(tmp_path / "run").export(tmp_path / "exported")
    shutil.rmtree(tmp_path / "run")
    lines = SOURCES["negative"][:3]
    exported = stx_jax.load(tmp_path / "exported")
    assert exported.transfer(lines, "positive") == model_of(method).transfer(lines, "positive")


@pytest.mark.parametrize("name", ["onetomany", "adaptive"])
def test_a_later_update_reuses_what_the_first_computed(name):
    method, params, batch = untrained(name)
    (first, second), key = method.updates(), jax.random.key(0)
    _, (_, shared) = jax.eval_shape(first.loss.with_shared, params, batch, key)
    alone, helped = (
        str(jax.make_jaxpr(second.loss)(params, b, key)) for b in (batch, batch | shared)
    )
    assert 0 < helped.count("dot_general") < alone.count("dot_general") / 2
