import importlib.util
import math

import pytest

from stx_jax.errors import UsageError
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.scoring import Scorer
from stx_jax.text.prose import as_prose
from stx_jax.text.words import TextForm

WORDS = ["[UNK]", "[END]", "the", "soup", "was", "."]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """A classifier that always says POSITIVE, and a language model with random weights."""
    transformers = pytest.importorskip("transformers", reason="the judges extra is not installed")
    import tokenizers
    import torch

    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="[END]")
    labels = {0: "POSITIVE", 1: "NEGATIVE"}
    config = transformers.GPT2Config(
        vocab_size=len(WORDS), n_embd=8, n_layer=1, n_head=1, id2label=labels, pad_token_id=1
    )
    classifier = transformers.GPT2ForSequenceClassification(config)
    torch.nn.init.zeros_(classifier.score.weight)
    root = tmp_path_factory.mktemp("outside")
    for name, model in ("classes", classifier), ("prose", transformers.GPT2LMHeadModel(config)):
        model.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return str(root / "classes"), str(root / "prose")


def test_labels_map_to_styles_and_results_are_cached(folders, reviews, right):
    scores = Scorer(reviews, outside=OutsideJudges(*folders)).score(right)
    assert [row["outside_accuracy"] for row in scores["directions"].values()] == [100, 0]
    again = OutsideJudges(*folders)
    again._classes = again._prose = None
    assert Scorer(reviews, outside=again).score(right) == scores


def test_other_labels_leave_accuracy_out_with_a_reason(folders, reviews):
    judges = OutsideJudges(*folders)
    judges._labels = ["formal", "casual"]
    table = Scorer(reviews, outside=judges, limit=3).table({})
    assert "outside_accuracy" not in table["systems"]["copy"]
    assert table["systems"]["copy"]["outside_perplexity"] > 1
    assert "knows formal, casual" in table["warnings"][0]


def test_surprisal_is_the_models_own_loss(folders):
    import torch
    import transformers

    ids = torch.tensor([[1, 2, 3, 4, 5]])
    loss = transformers.GPT2LMHeadModel.from_pretrained(folders[1])(ids, labels=ids).loss.item()
    rows = OutsideJudges(*folders).surprisal(["the soup was .", "", "soup"], TextForm())
    assert rows[0] == pytest.approx([4 * loss, 4], rel=1e-5)
    assert rows[1] == pytest.approx([math.log(len(WORDS)), 1])


def test_pickled_weights_are_refused(folders, tmp_path):
    import torch
    import transformers

    model = transformers.GPT2LMHeadModel.from_pretrained(folders[1])
    model.config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(UsageError, match="safetensors"):
        OutsideJudges(folders[0], str(tmp_path)).surprisal(["soup"], TextForm())


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"\[judges\]"):
        OutsideJudges()


def test_prose():
    form = TextForm(lowercase=True, tokenised=True, apostrophes="clitic", number_token="_num_")
    assert as_prose("so i did n't pay $ _num_ , it 's ok .", form) == "So I didn't pay $2, it's ok."
    assert as_prose("as i wrote it .", TextForm()) == "as i wrote it ."
