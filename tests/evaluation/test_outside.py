import importlib.util
import math

import pytest

from stx_jax.errors import UsageError
from stx_jax.evaluation.judges.panel import Panel
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.scoring import Scorer
from stx_jax.evaluation.sound import SoundJudge
from stx_jax.evaluation.tables import cells
from stx_jax.text.words import TextForm
from tests.backbones.tiny import save_tiny

pytestmark = pytest.mark.slow  # PyTorch makes the models
WORDS = ["the", "soup", "was", "."]


def test_labels_map_to_styles_and_results_are_cached(outside_folders, reviews, right):
    scores = Scorer(reviews, outside=OutsideJudges(*outside_folders)).score(right)
    assert [row["outside_accuracy"] for row in scores["directions"].values()] == [100, 0]
    again = OutsideJudges(*outside_folders)
    again._network = None
    assert Scorer(reviews, outside=again).score(right) == scores


def test_other_labels_leave_accuracy_out_and_sound_leads(outside_folders, reviews):
    judges = OutsideJudges(*outside_folders)
    judges._labels = ["formal", "casual"]
    empty = {direction: [""] * 3 for direction in reviews.directions}
    table = Scorer(reviews, outside=judges, limit=3).table({"empty": empty})
    assert "outside_accuracy" not in table["systems"]["copy"]
    assert table["systems"]["copy"]["outside_perplexity"] > 1
    assert "knows formal, casual" in table["warnings"][0]
    sound = {name: row["sound"] for name, row in table["systems"].items()}
    assert sound["copy"] == sound["empty"] == 0 < sound["human"]
    assert cells.columns(table)[0] == "sound"


def test_without_its_embedder_only_sound_is_left_out(outside_folders, reviews, tmp_path):
    judges = OutsideJudges(*outside_folders[:2], str(tmp_path / "absent"))
    table = Scorer(reviews, outside=judges, limit=3).table({})
    assert "outside_accuracy" in table["systems"]["copy"]
    assert "sound" not in table["systems"]["copy"]
    assert "Sound is left out. There is no folder" in table["warnings"][0]


@pytest.mark.parametrize("kind", ["GPT2LMHeadModel", "LlamaForCausalLM"])
def test_surprisal_is_the_models_own_loss(kind, tmp_path):
    import torch

    ids = torch.tensor([[5, 6, 7, 8, 9]])
    loss = save_tiny(tmp_path, kind, WORDS)(ids, labels=ids).loss.item()
    judges = OutsideJudges(language_model=str(tmp_path))
    rows = judges.surprisal(["the soup was .", "", "soup"], TextForm())
    assert rows[0] == pytest.approx([4 * loss, 4], rel=1e-5)
    assert rows[1] == pytest.approx([math.log(10), 1])


def test_another_architecture_needs_the_extra(tmp_path, monkeypatch):
    save_tiny(tmp_path, "GPT2ForSequenceClassification", WORDS, id2label={0: "a", 1: "b"})
    judges = OutsideJudges(str(tmp_path))
    with monkeypatch.context() as patch, pytest.raises(UsageError, match=r"\[judges\]"):
        patch.setattr(importlib.util, "find_spec", lambda name: None)
        judges.label_mismatch(["a", "b"])
    assert judges.styles_of(["the soup"], ["a", "b"], TextForm())[0] in ("a", "b")


def test_pickled_weights_are_refused(tmp_path):
    import torch

    model = save_tiny(tmp_path, "GPT2LMHeadModel", WORDS)
    (tmp_path / "model.safetensors").unlink()
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(UsageError, match="safetensors"):
        OutsideJudges(language_model=str(tmp_path)).surprisal(["soup"], TextForm())


def test_sound_tells_each_kind_of_fault(reviews):
    source = "the soup was bland and the waiter was rude ."
    outputs = [
        "the soup was delicious and the waiter was friendly .",
        "the soup was delicious and the waiter was rude .",
        "we left the pub happy after lunch .",
        "soup the was delicious the and friendly waiter was the .",
        "The soup was bland, and the waiter was rude!",
    ]
    judge = SoundJudge(reviews, Panel(reviews), OutsideJudges())
    right, *wrong, copy = judge.chances([source] * 5, outputs, ["positive"] * 5)
    assert right > 0.6 and max(wrong) < 0.4 and copy == 0
