"""The whole method, on a tiny random base."""

import json
import shutil
from unittest import mock

import jax
import pytest

import stx_jax
from stx_jax.backbones import engine, runner
from stx_jax.cli.main import main
from stx_jax.contracts import Request
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.toy import toy_corpus
from stx_jax.decoding.drafted import Hypothesis
from stx_jax.methods.pretrained import memory
from stx_jax.methods.pretrained.method import FineTuned
from stx_jax.style.encoded import encode_corpus
from stx_jax.testing import SOURCES, MethodContract, is_flipped
from tests.bases import write_base
from tests.support import assert_refused, call, contents, tiny_settings

TINY = {
    "model.rank": 32,
    "model.common_tokens": 1000,  # a random base gives any other token a chance
    "optimizer.name": "muon",
    "optimizer.learning_rate": 1.2e-2,
    "optimizer.decay_steps": 400,
    "train.steps": 640,
    "train.batch_size": 4,
    "model.row_tokens": 80,
    "train.calibration_sentences": 64,
    "train.validate_every": 320,
    "train.precision": "float32",
}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return write_base(tmp_path_factory.mktemp("base"))


def write_pairs(path, rows):
    path.write_text("negative\tpositive\n" + "".join(f"{old}\t{new}\n" for old, new in rows))
    return path


@pytest.mark.slow
class TestPretrained(MethodContract):
    method = "pretrained"

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tiny(cls, base):
        cls.fields = TINY | {"model.base": base}

    def test_the_run_names_its_base_and_holds_none_of_it(self, run, base):
        pin = json.loads((run / "model" / "base.json").read_text())
        assert pin["name"] == base and len(pin["sha256"]) == 64
        assert set(stx_jax.load(run)._rewriter.params) == {"learnt"}

    def test_kept_words_stay_and_a_long_sentence_comes_back(self, model):
        lines = ["the soup was bland and the waiter was rude .", "the soup was " + "x" * 80 + " ."]
        kept, long = model.transfer(lines, "positive", source="negative", keep="bland", n=3)
        assert all("bland" in r.text and "rude" not in r.text for r in kept.rewrites[:1])
        assert (long.status, long.rewrites[0].text) == ("too_long", lines[1])

    def test_warming_up_takes_few_passes_and_leaves_no_pass_to_compile(self, model):
        with mock.patch.object(runner, "_extend", wraps=runner._extend) as extend:
            model.warmup()
        assert extend.call_count < 80
        compiled = runner._extend._cache_size()
        for clauses, lines in (1, 1), (1, 14), (4, 1), (4, 14):
            texts = ["the soup was bland and " * clauses + f"{i} ." for i in range(lines)]
            assert model.transfer(texts, "positive", source="negative")[0].status != "too_long"
        assert runner._extend._cache_size() == compiled

    def test_avoided_words_give_way_to_others(self, model):
        line, avoid = "the soup was bland .", ["delicious", "fresh", "tasty"]
        (result,) = model.transfer(line, "positive", avoid=avoid)
        assert is_flipped(line, result.rewrites[0].text, "negative", "positive")
        assert set(avoid).isdisjoint(result.rewrites[0].text.split())

    def test_corrections_are_learnt_and_the_rest_is_kept(self, run, tmp_path):
        rows = [("the tea was stale .", "the tea was lovely again .")]
        before, pairs = contents(run), write_pairs(tmp_path / "pairs.tsv", rows)
        model = stx_jax.train(
            pairs=pairs, start_from=run, workdir=tmp_path / "new", config={"train.steps": 60}
        )
        assert model.transfer(rows[0][0], "positive")[0].rewrites[0].text == rows[0][1]
        results = model.transfer(SOURCES["negative"], "positive")
        assert sum(is_flipped(r.source, r.rewrites[0].text, *model.styles) for r in results) >= 26
        assert contents(run) == before


@pytest.mark.slow
def test_pairs_train_a_t5_that_refuses_a_changed_base(tmp_path, capsys):
    corpus, base = toy_corpus(), write_base(tmp_path / "base", "flan")
    rows = zip(corpus.test["negative"], corpus.references["negative", "positive"][0], strict=True)
    arguments = ["--pairs", write_pairs(tmp_path / "pairs.tsv", rows), "--base", base]
    ran = call(main, ["train", *arguments, "--workdir", tmp_path / "run", "--minutes=0.1"], capsys)
    assert ran.status == 0 and "Training for" in ran.err
    transfer = ["transfer", tmp_path / "run", "--to=positive", "--from=negative"]
    assert "{日本}" in call(main, transfer, capsys, "the {日本} was bland .".encode()).out
    shutil.rmtree(base)
    assert_refused(call(main, transfer, capsys, b"bad"), "no folder")
    write_base(tmp_path / "base", "flan", seed=1)
    assert_refused(call(main, transfer, capsys, b"bad"), "not those that this run was made with")


def test_mistakes_are_refused_before_a_run_is_made(tmp_path, base, capsys):
    pairs = write_pairs(tmp_path / "pairs.tsv", [(f"bad {n}", f"good {n}") for n in range(40)])
    train = ["train", "--pairs", pairs, "--workdir", tmp_path / "run"]
    for more, cause in (
        (["--base", tmp_path / "absent"], "no folder"),
        (["--base", base, "--method=editor"], "need --method pretrained"),
        (["--start-from", "tests/fixtures/format_1/editor"], "cannot learn from pairs"),
        (["--start-from", tmp_path / "run"], "new folder"),
        (["--start-from", tmp_path, "--base", base], "keeps its run's base"),
    ):
        assert_refused(call(main, [*train, *more], capsys), cause)
    assert not (tmp_path / "run").exists()


def test_a_pair_longer_than_a_row_is_learnt_as_often_as_the_others(base):
    long = "the soup was bland and " * 6
    lines = {s: [f"the {n} was {s}" for n in range(19)] + [long + s] for s in ("bad", "good")}
    pairs = {("bad", "good"): [(n, n) for n in range(20)]}
    vocabulary, text, _ = encode_corpus(Corpus(tuple(lines), lines, lines, lines, pairs=pairs))
    settings = tiny_settings("pretrained", model__base=base, model__row_tokens=16)
    rows = FineTuned(settings, vocabulary, FineTuned.prepare(settings, vocabulary, text)).rows(text)
    epochs = [rows.row(0, 1, number) for number in range(int(60 / rows.pairs_per_row))]
    assert sum(row["source"][:, 1].max() >= 30 for row in epochs) >= 2


def test_a_lone_word_is_not_garbled(base):
    vocabulary, text, _ = encode_corpus(toy_corpus(200))
    settings = tiny_settings("pretrained", model__base=base)
    method = FineTuned(settings, vocabulary, FineTuned.prepare(settings, vocabulary, text))
    written = [Hypothesis(tuple(ids), 0.0) for ids in method.base.encode(["Greatland", "Tasty"])]
    params, request = method.init(jax.random.key(0)), Request("bland", (), *vocabulary.styles)
    with mock.patch.object(engine.Engine, "generate", return_value=[written]):
        assert [c.text for c in method.generate(params, {}, [request])[0]] == ["tasty"]


def test_too_little_memory_is_refused(tmp_path, base, capsys, monkeypatch):
    (tmp_path / "memory.max").write_text("500000000\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMIT", tmp_path / "memory.max")
    pairs = write_pairs(tmp_path / "pairs.tsv", [(f"bad {n}", f"good {n}") for n in range(40)])
    train = ["train", "--pairs", pairs, "--base", base, "--workdir", tmp_path / "run"]
    assert_refused(call(main, train, capsys), "over 1.0 GB of memory, and there is 0.5")


def test_check_names_the_method_and_warns_of_artefacts(tmp_path, capsys):
    for name, end in ("stops.tsv", "."), ("clean.tsv", ""):
        rows = [(f"bad soup {n}{end}", f"good soup {n}") for n in range(60)]
        out = call(main, ["check", "--pairs", write_pairs(tmp_path / name, rows)], capsys).out
        assert "Use --method pretrained" in out
        assert ("100% of negative sentences end with a full stop, and 0%" in out) == bool(end)
