import dataclasses
import shutil

import numpy as np
import pytest
from etils import epath
from huggingface_hub import constants

import stx_jax
from stx_jax.backbones import hub
from stx_jax.backbones.hub import Pretrained
from stx_jax.checks.critic import store
from stx_jax.checks.critic.reading import Scale
from stx_jax.checks.entailment import reader
from stx_jax.cli.main import main
from stx_jax.errors import UsageError
from stx_jax.run.model import load_model
from tests.backbones.stand_in import served
from tests.bases import save_random_bert, write_base
from tests.shipping.untrained import TEMPLATE, write_adapter, write_llama, write_prompted
from tests.support import assert_refused, call, no_file_past


@pytest.fixture(autouse=True)
def no_copies(monkeypatch):
    monkeypatch.setattr(hub, "_copies", {})


@pytest.fixture
def model(tmp_path):
    return write_adapter(tmp_path / "run", write_base(tmp_path / "base"))


def go_offline(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    shutil.rmtree(tmp_path / "hub")


def test_every_base_loads_from_a_moved_folder_with_no_hub(tmp_path, monkeypatch, capsys):
    branches = {name: tmp_path / name for name in ("writer", "critic", "guard")}
    write_base(branches["writer"])
    write_base(branches["guard"], seed=1)
    branches["critic"].mkdir()
    save_random_bert(branches["critic"], ["soup"])
    with served(branches, tmp_path, monkeypatch):
        pins = {name: Pretrained(f"me/model@{name}").pin for name in branches}
        run = write_adapter(tmp_path / "run", "me/model@writer", entailment=True)
        scale = Scale(*np.ones((len(Scale._fields), 1)))
        store.save_fitted(epath.Path(run), store.Fitted(pins["critic"], scale, {"w": [0]}, {}))
        reader.save(epath.Path(tmp_path / "check"), {"base": dataclasses.asdict(pins["guard"])})
        monkeypatch.setattr(reader, "shipped", lambda: reader.Entailment(tmp_path / "check"))
        assert call(main, ["export", run, tmp_path / "out", "--with-bases"], capsys).status == 0
    go_offline(monkeypatch, tmp_path)
    with pytest.raises(UsageError, match="Cannot fetch"):
        stx_jax.load(run)
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert not any(path.is_symlink() for path in moved.rglob("*"))
    assert stx_jax.load(moved).has_critic
    for name, pin in pins.items():
        copy, original = Pretrained.from_pin(pin), Pretrained(str(branches[name]))
        assert copy.pin == pin
        assert copy.tokenizer().to_str() == original.tokenizer().to_str()
        np.testing.assert_equal(copy.weights(), original.weights())


def test_a_prompted_model_keeps_its_chat_template(tmp_path):
    run = write_prompted(tmp_path / "run", write_llama(tmp_path / "base"))
    stx_jax.load(run).export(tmp_path / "out", with_bases=True)
    shutil.rmtree(tmp_path / "base")
    files = stx_jax.load(tmp_path / "out")._rewriter.writer.base.files
    assert (files.chat_template(), files.tokenizer_config) == (TEMPLATE, {"eos_token": "</s>"})
    assert Pretrained(files.location).float32_bytes > 0  # as the check of memory opens it


@pytest.mark.parametrize("name", ["out", "out.tgz", "out.zip"])
def test_it_exports_again_with_its_bases_or_without(model, tmp_path, name):
    stx_jax.load(model).export(tmp_path / name, with_bases=True)
    weights = (tmp_path / "base" / "model.safetensors").read_bytes()
    shutil.rmtree(tmp_path / "base")
    again = stx_jax.load(tmp_path / name)
    again.export(tmp_path / "whole", with_bases=True)
    again.export(tmp_path / "small")
    (copy,) = (tmp_path / "whole").glob("bases/*/model.safetensors")
    assert copy.read_bytes() == weights
    assert not (tmp_path / "small" / "bases").exists()
    assert load_model(tmp_path / "small")[1].step == 1


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_damage_to_a_base_is_named(model, tmp_path, name):
    stx_jax.load(model).export(tmp_path / "out", with_bases=True)
    (file,) = (tmp_path / "out").glob(f"bases/*/{name}")
    file.write_bytes(file.read_bytes() + b" ")
    with pytest.raises(UsageError, match=file.parent.name):
        stx_jax.load(tmp_path / "out")
    file.unlink()
    with pytest.raises(UsageError, match=f"{name} is missing"):
        stx_jax.load(tmp_path / "out")


def test_a_full_disk_or_a_lost_base_leaves_nothing(model, tmp_path, capsys):
    before, export = set(tmp_path.rglob("*")), ["export", model, tmp_path / "out", "--with-bases"]
    with no_file_past(100_000):
        assert_refused(call(main, export, capsys), "too large")
    assert set(tmp_path.rglob("*")) == before
    shutil.rmtree(tmp_path / "base")
    assert_refused(call(main, export, capsys), "no folder")
    assert not (tmp_path / "out").exists()
