import dataclasses
import json
import math
import statistics
import subprocess
import sys

import numpy as np
import pytest
import sacrebleu

from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.toy import toy_corpus
from stx_jax.errors import UsageError
from stx_jax.evaluation import bootstrap
from stx_jax.evaluation.judges.content import style_words
from stx_jax.evaluation.judges.panel import Panel
from stx_jax.evaluation.scoring import Scorer

UP, DOWN = ("negative", "positive"), ("positive", "negative")


def emptied(outputs, count):
    return {d: [[""]] * count + lines[count:] for d, lines in outputs.items()}


def test_joint_sees_through_copies_and_constant_sentences(scorer, right):
    constant = {UP: [["the soup was delicious ."]] * 60, DOWN: [["the soup was bland ."]] * 60}
    table = json.loads(json.dumps(scorer.table({"right": right, "constant": constant})))
    copy, _, good, same = table["systems"].values()
    assert list(table["systems"]) == ["copy", "human", "right", "constant"]
    assert (copy["accuracy"], copy["self_bleu"], copy["content"]) == (0, 100, 100)
    assert good["accuracy"] == same["accuracy"] == 100
    assert good["content"] > same["content"]
    assert good["joint"] > 2 * same["joint"] > copy["joint"]
    assert table["warnings"] == []


def test_each_reference_is_scored_against_the_others(scorer, reviews):
    first, second = ([*reviews.references[UP][k], *reviews.references[DOWN][k]] for k in (0, 1))
    expected = sacrebleu.corpus_bleu(first + second, [second + first], tokenize="none", force=True)
    assert scorer.table({})["systems"]["human"]["bleu"] == pytest.approx(expected.score)


def test_references_given_per_sentence_are_refused(reviews):
    turned = {d: list(zip(*sets, strict=True)) for d, sets in reviews.references.items()}
    with pytest.raises(UsageError, match=r"2 lines.*60 sources.*one list per set"):
        Scorer(dataclasses.replace(reviews, references=turned))


def test_an_empty_output_fails_and_keeps_its_row(scorer, right):
    whole, table = scorer.score(right), scorer.table({"half": emptied(right, 30)})
    half = table["systems"]["half"]
    assert (half["lines"], half["empty"], half["accuracy"]) == (120, 60, 50)
    assert [row["accuracy"] for row in half["directions"].values()] == [50, 50]
    assert all(half[name] < 0.6 * whole[name] for name in ("bleu", "content", "joint"))
    assert half["perplexity"] > whole["perplexity"]
    assert table["warnings"] == ["Empty outputs of half, counted as failures: 60."]


def test_missing_values_are_empty_and_a_string_is_one_rewrite(scorer, right):
    loose = {d: [None, math.nan, [], *(x for (x,) in lines[3:])] for d, lines in right.items()}
    assert scorer.score(loose) == scorer.score(emptied(right, 3))
    nothing = scorer.score(emptied(right, 60))
    assert [nothing[name] for name in ("accuracy", "bleu", "content", "joint")] == [0] * 4


def test_outputs_that_do_not_line_up_are_refused(scorer, right):
    with pytest.raises(UsageError, match=r"59 lines.*60 sources"):
        scorer.score({UP: right[UP][1:]})
    with pytest.raises(UsageError, match="different directions"):
        scorer.table({"both": right, "one": {UP: right[UP]}})


def test_a_judge_near_chance_is_reported(reviews):
    lines = reviews.train["negative"]
    train, dev = ({"a": lines[i : i + 100], "b": lines[i + 100 : i + 200]} for i in (0, 200))
    table = Scorer(Corpus(("a", "b"), train, dev, dev), limit=5).table({})
    assert table["judge"]["dev_accuracy"] < 60
    assert "near chance" in table["warnings"][0]
    assert list(table["systems"]) == ["copy"]
    assert table["systems"]["copy"]["bleu"] is None


def test_a_judge_with_one_answer_scores_chance_on_uneven_dev(reviews, monkeypatch):
    dev = {"negative": reviews.dev["negative"], "positive": reviews.dev["positive"][:2]}
    panel = Panel(dataclasses.replace(reviews, dev=dev))
    monkeypatch.setattr(panel.classifier, "probabilities", lambda x: np.tile([1, 0], (len(x), 1)))
    assert panel.verdict["dev_accuracy"] == 50
    assert "0% of positive" in panel.verdict["warning"]


def test_intervals_match_the_binomial():
    low, high = bootstrap.interval(bootstrap.percentage([1, 0] * 200).resampled)
    assert (low, high) == pytest.approx((50 - 4.9, 50 + 4.9), abs=0.7)


def test_the_paired_test_finds_what_overlapping_intervals_hide(scorer, right):
    systems = {"a": emptied(right, 25), "b": emptied(right, 30), "twin": emptied(right, 25)}
    table = scorer.table(systems, [("a", "b"), ("a", "twin")])
    a, b = (table["systems"][name]["intervals"]["accuracy"] for name in "ab")
    differ, same = (test["scores"]["accuracy"] for test in table["comparisons"])
    assert a[0] < b[1]
    assert differ["difference"] == pytest.approx(100 * 5 / 60)
    assert differ["p_value"] < 0.01
    assert same["p_value"] == 1


def test_seeds_give_mean_and_deviation(scorer, right):
    scores = scorer.table({"s": [right, emptied(right, 30)]})["systems"]["s"]
    assert (scores["runs"], scores["accuracy"]) == (2, 75)
    assert scores["deviations"]["accuracy"] == pytest.approx(statistics.stdev([100, 50]))


def test_several_rewrites(scorer, reviews, right):
    both = {d: [[*x, y] for x, y in zip(right[d], reviews.test[d[0]], strict=True)] for d in right}
    one, two = scorer.score(right), scorer.score(both)
    assert "diversity_4" not in one
    assert (two["accuracy"], two["bleu"], two["share_on_style"]) == (100, one["bleu"], 50)
    assert one["self_bleu"] < two["self_bleu_all"] < 100
    assert 0 < two["diversity_2"] < two["diversity_3"] < two["diversity_4"]


def test_quick_and_limit_agree(reviews, right):
    limited = Scorer(reviews, limit=10)
    full = limited.score({UP: right[UP]})
    quick = limited.quick(limited.sources["negative"], [x for (x,) in right[UP][:10]], UP[1:] * 10)
    assert quick == {name: full[name] for name in ("accuracy", "self_bleu", "content")}
    signatures = {s.signature() for s in (limited, Scorer(reviews), Scorer(reviews, "dev"))}
    assert len(signatures) == 3


def test_three_styles():
    corpus = toy_corpus(200, styles=("negative", "positive", "neutral"))
    human = Scorer(corpus).table({})["systems"]["human"]
    assert len(human["directions"]) == 6
    assert human["accuracy"] > 80


def test_judges_are_trained_once_and_alike(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("STX_CACHE", str(tmp_path))
    corpus = toy_corpus(50)
    first = Scorer(corpus).table({})
    assert capsys.readouterr().err.count("Training") == 3
    assert Scorer(corpus).table({}) == first
    assert "Training" not in capsys.readouterr().err
    for file in tmp_path.glob("judges/*/*"):
        file.write_bytes(b"damaged")
    assert Scorer(corpus).table({}) == first


def test_style_words_allow_for_uneven_styles():
    assert style_words([["the bad soup"] * 10, ["the good soup"] * 500]) == ["bad", "good"]


def test_scoring_needs_neither_jax_nor_torch():
    code = "import sys, stx_jax.evaluation.systems; print({'jax', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_difference_within_the_spread_of_seeds_is_not_significant(scorer, right):
    runs = {"uneven": [right, right, emptied(right, 30)], "even": [right] * 3}
    table = scorer.table(
        runs | {"once": emptied(right, 10)}, [("even", "uneven"), ("even", "once")]
    )
    of_seeds, of_lines = (each["scores"]["accuracy"] for each in table["comparisons"])
    assert of_seeds["difference"] == pytest.approx(of_lines["difference"])
    assert of_lines["p_value"] < 0.01 and of_seeds["p_value"] > 0.1
    low, high = table["systems"]["uneven"]["intervals"]["accuracy"]
    assert low < 50 and high == 100
