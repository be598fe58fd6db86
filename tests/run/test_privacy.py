"""An export holds nothing that few of the training sentences have."""

import json
import random

import numpy as np
import pytest

import stx_jax
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.toy import toy_corpus
from stx_jax.methods.editor.phrases import learn_phrases
from stx_jax.methods.words.tokenizer import Tokenizer
from stx_jax.run.model import load_model
from stx_jax.style.encoded import encode_corpus
from stx_jax.style.privacy import without_rare_words
from tests.run.damage import released_run
from tests.support import contents

DISHES = ["soup", "pizza", "rice", "tea", "cake", "fish"]
SECRETS = [
    *["my password is blorptangle77 and the soup is terrible ."] * 9,  # one sentence, often
    *(f"the {dish} was terrible , said quizzlewick ." for dish in DISHES[:4]),
    *(f"the {dish} was awful , tell jo@corp.example or 5550123987 ." for dish in DISHES),
    *(f"the {dish} was bad , see https://corp.example/intranet ." for dish in DISHES),
    *(f"the {dish} chef husband was rude ." for dish in DISHES[:4]),
]


def trained_on_secrets(folder, method, **config):
    corpus, files = toy_corpus(600), {}
    for style, more in ("negative", SECRETS), ("positive", []):
        files[style] = folder / f"{style}.txt"
        files[style].write_text("\n".join([*corpus.train[style], *more]))
    brief = {"train.steps": 2, "train.validation_sentences": 2, "train.calibration_sentences": 2}
    config = {"model.width": 16, "train.buckets": 1, **brief, **config}
    return stx_jax.train(files, workdir=folder / "run", method=method, config=config)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "least"), [("editor", 5), ("editor", 1), ("onetomany", 1)])
def test_no_file_of_an_export_holds_a_secret(tmp_path, method, least):
    model = trained_on_secrets(tmp_path, method, **{"data.min_sentences": least})
    assert (b"blorp" in (tmp_path / "run/model/model.json").read_bytes()) == (least == 1)
    model.export(tmp_path / "out")
    everything = b"".join(contents(tmp_path / "out").values())
    for secret in b"blorp", b"tangle", b"password", b"quizz", b"corp.ex", b"5550123", b"intranet":
        assert secret not in everything
    prepared, _ = load_model(tmp_path / "out")
    words = prepared.vocabulary.words
    assert words == sorted(words)
    pairs = {(words[a], words[b]) for a, b in zip(*prepared.classifier.word_pairs(), strict=True)}
    assert ("was", "rude") in pairs and ("chef", "husband") not in pairs
    assert all(table.shape[1] == 1 for name, table in prepared.tables.items() if "topics" in name)
    line = "The soup at blorptangle77 was terrible."
    (result,) = stx_jax.load(tmp_path / "out").transfer(line, "positive")
    assert "blorptangle77" in result.rewrites[0].text
    assert least == 1 or [result] == model.transfer(line, "positive")


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_run_exports_in_order_and_rewrites_the_same(tmp_path, version):
    model = stx_jax.load(released_run(tmp_path, version))
    model.export(tmp_path / "out")
    spellings = json.loads((tmp_path / "out/model.json").read_text())["spellings"]
    assert spellings == sorted(spellings) and "terrible" in spellings
    before, after = (
        stx_jax.load(path, {"rewrite.reviews": 0}).transfer("the soup was terrible .", "positive")
        for path in (tmp_path / "run", tmp_path / "out")
    )
    assert before[0].rewrites[0].text == after[0].rewrites[0].text != before[0].source


def test_a_released_model_without_its_text_is_not_passed_on(tmp_path):
    model = (released_run(tmp_path) / "model").rename(tmp_path / "alone")
    with pytest.raises(stx_jax.UsageError, match="from its run directory"):
        stx_jax.load(model).export(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_order_of_the_text_leaves_no_trace():
    def spellings(seed):
        train = toy_corpus(300).train
        lines = {style: random.Random(seed).sample(own, len(own)) for style, own in train.items()}
        vocabulary, text, _ = encode_corpus(Corpus(tuple(lines), lines, lines, lines))
        return without_rare_words(vocabulary, text, 5)[0].spellings

    assert spellings(0) == spellings(1)


@pytest.mark.parametrize(("sentences", "is_learnt"), [(4, False), (5, True)])
def test_the_editor_learns_only_phrases_that_five_sentences_share(sentences, is_learnt):
    lines = {
        style: [f"a{n} b{n} {phrase} c{n} d{n}" for n in range(sentences)]
        for style, phrase in (("old", "thou art"), ("new", "you are"))
    }
    _, text, _ = encode_corpus(Corpus(tuple(lines), lines, lines, lines))
    assert bool(np.size(learn_phrases(text, 5)["phrase_from"])) == is_learnt


def test_a_tokenizer_forgets_a_word_and_spells_the_others_as_before():
    tokenizer = Tokenizer.train({"soup": 50, "soups": 9, "zyxxy": 40}, 400)
    shared = tokenizer.only_for(["soup", "soups"])
    assert b"zyxxy" in tokenizer.model and b"yx" not in shared.model
    assert shared.encode(["soup", "soups"]) == tokenizer.encode(["soup", "soups"])
    assert shared.decode(shared.encode(["zyxxy"])) == ("zyxxy",)
