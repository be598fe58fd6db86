import itertools

import pytest
import sacrebleu
from sacrebleu.metrics import BLEU

from stx_jax.evaluation import overlap
from stx_jax.text.words import TextForm

RAW = TextForm()
TOKENISED = TextForm(lowercase=True, tokenised=True, apostrophes="clitic")


def bleu(outputs, references, form):
    return overlap.bleu(overlap.bleu_rows(outputs, references, form)).value()


def test_raw_text_scores_as_in_sacrebleu():
    outputs = ["The soup, sadly, was very cold.", "We won't come back to this place!", ""]
    references = [
        ["The soup, sadly, was cold.", "We will not come back to this place.", "Never again."],
        ["Sadly the soup was very cold.", "We won't come back!", "Not ever."],
    ]
    expected = sacrebleu.corpus_bleu(outputs, references).score
    assert 20 < expected < 99
    assert bleu(outputs, references, RAW) == pytest.approx(expected)


def test_raw_and_tokenised_references_give_one_score():
    tokenised, raw = ["it did n't taste good , at all ."], ["It didn't taste good, at all."]
    assert bleu(tokenised, [raw], TOKENISED) == bleu(raw, [tokenised], TOKENISED) == 100


def test_scripts_without_spaces_are_scored_by_character():
    expected = sacrebleu.corpus_bleu(["这 家 店 的 汤 很 好"], [["这 家 店 的 汤 很 差"]]).score
    score = bleu(["这家店的汤很好"], [["这家店的汤很差"]], TextForm(unspaced=True))
    assert score == pytest.approx(expected)


def test_a_blank_reference_keeps_the_brevity_penalty():
    outputs, references = ["a b c d"], ["a b c d e f g h i j k l"]
    assert bleu(outputs, [references, [""]], RAW) == bleu(outputs, [references], RAW) < 20


@pytest.mark.parametrize("order", [2, 3, 4])
def test_diversity_pools_all_ten_pairs(reviews, order):
    lines = [reviews.train["negative"][start : start + 5] for start in range(0, 50, 5)]
    pairs = [pair for line in lines for pair in itertools.combinations(line, 2)]
    firsts, seconds = zip(*pairs, strict=True)
    pooled = BLEU(tokenize="none", max_ngram_order=order).corpus_score(firsts, [seconds]).score
    assert overlap.diversity(lines, TOKENISED)[f"diversity_{order}"] == pytest.approx(100 - pooled)


def test_repeated_missing_and_empty_rewrites_are_not_diverse():
    same = "the soup was very cold ."
    for lines in ([[same] * 3], [[same, "", ""]], [["", ""]], [["no", "no"]], [[same]]):
        assert set(overlap.diversity(lines, TOKENISED).values()) == {0}
    varied = [same, "we did not like our soup ."]
    alone, with_single = (overlap.diversity(x, TOKENISED) for x in ([varied], [varied, [same]]))
    assert with_single["diversity_4"] < alone["diversity_4"]
