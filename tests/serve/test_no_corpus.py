"""A writer that never had a corpus is stored, loaded and served like any other."""

import dataclasses
import json

import numpy as np
import pytest

import stx_jax
from stx_jax import plugins
from stx_jax.cli.main import main
from stx_jax.methods import METHODS
from tests.support import assert_refused, call

STYLES = ("casual", "formal")
PHRASES = [("thx", "thank you"), ("u", "you"), ("2", "to")]


@dataclasses.dataclass(frozen=True)
class Fields:
    score: float = plugins.within(0.0, -9, 0)


class Phrasebook(plugins.Writer, plugins.StyleScorer):
    decode_config = Fields

    def __init__(self, settings, styles, tables):
        super().__init__(settings, styles, tables)
        self.phrases = dict(json.loads(tables["phrases.json"]))

    def generate(self, params, tables, requests):
        texts = (" ".join(self.phrases.get(w, w) for w in r.text.split()) for r in requests)
        return [[plugins.Candidate(text, self.settings.decode.score)] for text in texts]

    def logits(self, texts):
        return np.array([[4 * len({"thx", "u"} & set(text.split())), 3.0] for text in texts])

    def judge(self, params):
        return plugins.Judge(self)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS.data, "phrasebook", Phrasebook)
    tables = {"phrases.json": json.dumps(PHRASES).encode()}
    plugins.save_model(
        tmp_path / "model", "phrasebook", STYLES, {"decode.score": -1}, tables=tables
    )
    return tmp_path / "model"


def test_it_is_stored_with_no_vocabulary_and_no_training_settings(stored):
    description = json.loads((stored / "model.json").read_text())
    assert set(description) == {"format_version", "styles", "config", "files"}
    assert set(description["config"]) == {"method", "model", "decode", "rewrite"}


def test_it_rewrites_within_the_guards_and_exports(stored, tmp_path):
    stx_jax.load(stored).export(tmp_path / "again.zip")
    for model in map(stx_jax.load, (stored, tmp_path / "again.zip")):
        done, formal = model.transfer(["I owe u those 2 pens.", "I thank you."], "formal")
        assert (done.status, done.rewrites[0].text) == ("ok", "I owe you those 2 pens.")
        assert formal.status == "already_in_style"
        assert model.classify("thx a lot")[0].style == "casual"


def test_it_is_served(stored, serve):
    client = serve(stx_jax.load(stored))
    answer = client.post("/v1/transfer", json={"texts": ["I miss u too."], "to": "formal"})
    assert answer.json()["results"][0]["rewrites"][0]["text"] == "I miss you too."


def test_what_needs_a_corpus_is_refused(stored, tmp_path, capsys):
    assert_refused(call(main, ["critic", stored], capsys), "training text")
    train = ["train", "--method=phrasebook", "--pairs=none.tsv", "--workdir", tmp_path / "run"]
    assert_refused(call(main, train, capsys), "cannot be trained")
    with pytest.raises(stx_jax.UsageError, match="Give bytes"):
        plugins.save_model(tmp_path / "other", "phrasebook", STYLES, tables={"phrases.json": "[]"})
    with pytest.raises(stx_jax.UsageError, match="needs a corpus"):
        plugins.save_model(tmp_path / "other", "editor", STYLES)
    with pytest.raises(stx_jax.UsageError, match="two or more different styles"):
        plugins.save_model(tmp_path / "other", "phrasebook", ["formal", "Formal"])
