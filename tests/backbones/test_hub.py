import json
import shutil

import huggingface_hub.constants
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from stx_jax.backbones.hub import REVISIONS, Pretrained
from stx_jax.errors import UsageError
from tests.backbones.stand_in import served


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


@pytest.fixture
def hub(folder, tmp_path_factory, monkeypatch):
    with served({"main": folder}, tmp_path_factory.mktemp("cache"), monkeypatch) as hub:
        yield hub


def read_whole(name):
    model = Pretrained(name)
    return model.tokenizer().encode("Soup").tokens[1], model.weights()["w"].tolist()


@pytest.mark.parametrize(
    ("name", "failures", "cause"),
    [
        ("me/model", {"config.json": (401, "GatedRepo")}, "is gated"),
        ("me/model", {"model.safetensors": (403, "GatedRepo")}, "is gated"),
        ("me/model", {"vocab.txt": (403, "GatedRepo")}, "is gated"),
        ("me/model", {"model.safetensors": (403, "")}, "403"),
        ("me/other", {}, "no such model"),
        ("me/model@v9", {}, "no revision v9"),
        ("me/my model", {}, "Repo id must"),
    ],
)
def test_a_refusal_names_its_cause(hub, name, failures, cause):
    hub.failures |= failures
    with pytest.raises(UsageError, match=cause):
        read_whole(name)


@pytest.mark.parametrize("code", ["EntryNotFound", ""], ids=["hub", "mirror"])
@pytest.mark.parametrize(
    ("lost", "cause"),
    [
        ("model.safetensors", r"has no model\.safetensors.\n.*\.bin"),
        ("vocab.txt", r"has no tokenizer\.json.\n.*AutoTokenizer"),
    ],
)
def test_a_missing_file_is_not_blamed_on_the_connection(hub, folder, code, lost, cause):
    hub.absent = 404, code
    (folder / lost).unlink()
    with pytest.raises(UsageError, match=cause):
        read_whole("me/model")


@pytest.mark.parametrize("branch", ["main", "refs/pr/1"])
def test_a_branch_is_followed_and_a_pin_is_not(hub, folder, tmp_path_factory, monkeypatch, branch):
    hub.branches[branch] = folder
    pin = Pretrained(f"me/model@{branch}").pin
    hub.branches[branch] = moved = shutil.copytree(folder, tmp_path_factory.mktemp("new") / "m")
    save_file({"w": np.ones(1)}, moved / "model.safetensors")
    assert read_whole(f"me/model@{branch}") == ("soup", [1])
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert read_whole(f"me/model@{branch}") == ("soup", [1])
    assert Pretrained.from_pin(pin).weights()["w"].tolist() == [0, 1, 2]


def test_a_failed_fetch_never_changes_the_letter_case(hub, folder):
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    hub.failures["tokenizer_config.json"] = 403, ""
    with pytest.raises(UsageError, match=r"tokenizer_config\.json.*403"):
        read_whole("me/model")
    hub.failures.clear()
    assert read_whole("me/model")[0] == "[UNK]"


@pytest.mark.slow
def test_a_hub_name_is_pinned():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = Pretrained(name)
    assert model.pin.revision == REVISIONS[name]
    assert Pretrained.from_pin(model.pin).config["hidden_size"] == 384
