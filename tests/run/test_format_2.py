"""Runs of format 2 must open, whole. Never regenerate a fixture; add one for a new format."""

import huggingface_hub
import pytest

import stx_jax
from stx_jax.run.directory import RunDirectory
from tests.run.damage import released_run
from tests.support import ROOT, weights_of

LINES = ["the soup was terrible .", "the waiter was rude ."]
BRIEF = {"train.validation_sentences": 2, "train.calibration_sentences": 2}
FIELDS = {
    "editor": {
        "train.steps": 300,
        "train.batch_size": 32,
        "model.width": 16,
        "model.hidden_width": 16,
        "model.layers": 1,
        "model.backward_layers": 1,
        "model.heads": 2,
        "model.dropout": 0.0,
        "data.vocab_size": 500,
        "train.buckets": 1,
        "optimizer.decay_steps": 1000,
        "optimizer.name": "adam",
        "optimizer.learning_rate": 0.01,
        "optimizer.warmup_steps": 20,
    },
    "pretrained": {"train.steps": 4, "model.base": "tiny/bart", "model.rank": 2},
}


def from_fixtures(name, file, **_):
    """Stands in for the hub, with two random models."""
    path = ROOT / "tests/fixtures/format_2/bases" / name.removeprefix("tiny/") / file
    if not path.exists():
        raise huggingface_hub.errors.EntryNotFoundError(file)
    return path


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", from_fixtures)


@pytest.mark.usefixtures("eight_bits")
def test_a_released_critic_reviews_in_eight_bits(tmp_path):
    model = stx_jax.load(released_run(tmp_path, 2, "editor"))
    results = model.transfer(LINES, to="positive", source="negative")
    assert any(r.status == "ok" and 0 < r.rewrites[0].confidence < 1 for r in results)


@pytest.mark.parametrize("method", ["editor", pytest.param("pretrained", marks=pytest.mark.slow)])
def test_a_run_rewrites_and_its_checkpoint_restores(method, tmp_path):
    run = released_run(tmp_path, 2, method)
    RunDirectory(run).corpus_files().verify()
    model = stx_jax.load(run)
    results = model.transfer(LINES, to="positive", source="negative")
    assert (model.method, model.styles) == (method, ["negative", "positive"])
    assert [result.source for result in results] == LINES
    if method == "editor":  # this one has learnt the corpus, and has a critic
        assert any(r.status == "ok" and 0 < r.rewrites[0].confidence < 1 for r in results)

    released = weights_of(run)
    (run / "model" / "weights.npz").unlink()
    stx_jax.train(data=run / "corpus", workdir=run, method=method, config=FIELDS[method] | BRIEF)
    restored = weights_of(run)
    names = [name for name in released if name.startswith("params")]
    assert names and all((restored[name] == released[name]).all() for name in names)
