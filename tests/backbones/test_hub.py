import json

import huggingface_hub.constants
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from stx_jax.backbones.hub import REVISIONS, Pretrained
from stx_jax.errors import UsageError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nsoup\n[\n]\nmask\n")
    save_file({"w": np.arange(3).astype(ml_dtypes.bfloat16)}, tmp_path / "model.safetensors")
    return tmp_path


def test_a_folder(folder):
    model = Pretrained(str(folder))
    assert model.config == {"model_type": "bert"}
    assert model.weights()["w"].dtype == np.float32
    assert model.weights()["w"].tolist() == [0, 1, 2]
    assert model.tokenizer().encode("Soup [MASK]").ids == [2, 5, 6, 8, 7, 3]


def test_shards(folder):
    (folder / "model.safetensors").rename(folder / "a.safetensors")
    save_file({"v": np.ones(1)}, folder / "b.safetensors")
    index = {"weight_map": {"w": "a.safetensors", "v": "b.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    assert set(Pretrained(str(folder)).weights()) == {"w", "v"}


def test_a_pin_refuses_other_weights(folder):
    pin = Pretrained(str(folder)).pin
    assert Pretrained.from_pin(pin).pin == pin
    save_file({"w": np.zeros(3)}, folder / "model.safetensors")
    with pytest.raises(UsageError, match="not those that this run was made with"):
        Pretrained.from_pin(pin)


def test_pickles_and_damage_are_refused(folder):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(UsageError, match=r"Cannot read .*model\.safetensors"):
        Pretrained(str(folder)).weights()
    weights.rename(folder / "pytorch_model.bin")
    with pytest.raises(UsageError, match=r"has no model\.safetensors"):
        Pretrained(str(folder)).weights()
    with pytest.raises(UsageError, match="no folder"):
        Pretrained(str(folder / "absent"))


def test_offline_is_one_message(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UsageError, match=r"(?s)distilgpt2.*offline.*give a folder"):
        Pretrained("distilbert/distilgpt2")


@pytest.mark.slow
def test_a_hub_name_is_pinned():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = Pretrained(name)
    assert model.pin.revision == REVISIONS[name]
    assert Pretrained.from_pin(model.pin).config["hidden_size"] == 384
