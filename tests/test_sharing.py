import shutil

import huggingface_hub
import pytest

import stx_jax
from stx_jax.api.sharing import fetched
from stx_jax.cli.main import evaluate, main
from tests.backbones.stand_in import served
from tests.support import ROOT, assert_refused, call

BAD = "The soup was terrible."


@pytest.fixture
def export(trained, tmp_path, capsys):
    assert call(main, ["export", trained("editor"), tmp_path / "export"], capsys).status == 0
    return tmp_path / "export"


@pytest.fixture
def hub(export, tmp_path, monkeypatch):
    with served({"main": export, "v1": export}, tmp_path, monkeypatch) as hub:
        yield hub


def test_an_export_has_a_card_that_may_be_edited(export, trained, tmp_path):
    card = huggingface_hub.ModelCard.load(export / "README.md")
    assert card.data.library_name == "stx_jax"
    for fact in (
        "| editor |",
        "from scratch",
        "| Sentences |",
        "| negative |",
        "dev split",
        "Limits",
    ):
        assert fact in card.text
    assert str(trained("editor")) not in card.text
    (export / "README.md").write_text("Mine")
    stx_jax.load(export).export(tmp_path / "again")
    assert (tmp_path / "again" / "README.md").read_text() == "Mine"


@pytest.mark.slow
def test_a_card_gives_the_test_scores(trained, tmp_path, capsys):
    run = shutil.copytree(trained("editor"), tmp_path / "run")
    call(evaluate, [f"--workdir={run}", "--limit=4", "--sample=0", "-n1"], capsys)
    stx_jax.load(run).export(tmp_path / "export")
    card = (tmp_path / "export" / "README.md").read_text()
    assert "| Accuracy |" in card and "\n| copy |" in card and "Signature" in card


def test_a_model_from_the_hub_is_the_model(hub, export, model_of, capsys, monkeypatch):
    (export / "code.py").write_text("raise SystemExit")
    expected = model_of("editor").transfer(BAD, "positive")
    assert stx_jax.load("hf://me/model").transfer(BAD, "positive") == expected
    assert "weights.npz" in hub.fetched and "code.py" not in hub.fetched
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    ran = call(main, ["transfer", "hf://me/model", "--to=positive"], capsys, BAD.encode())
    assert ran.out == expected[0].rewrites[0].text + "\n"


def test_a_revision_and_a_folder_of_format_1(hub, export):
    shutil.copytree(ROOT / "tests/fixtures/format_1/editor/model", export / "old" / "model")
    assert stx_jax.load("hf://me/model@v1/old/model").method == "editor"


@pytest.mark.parametrize(
    ("revision", "written"),
    [("refs/pr/1", "refs/pr/1"), ("refs/pr/1", "refs%2Fpr%2F1"), ("try/this", "try%2Fthis")],
)
@pytest.mark.parametrize("inside", ["", "/model"])
def test_a_revision_may_hold_slashes(hub, revision, written, inside):
    run = ROOT / "tests/fixtures/format_1/adaptive"
    hub.branches[revision] = run if inside else run / "model"
    weights = fetched(f"hf://me/model@{written}{inside}") / "weights.npz"
    assert weights.read_bytes() == (run / "model" / "weights.npz").read_bytes()


@pytest.mark.parametrize(
    ("name", "answer", "cause"),
    [("model.json", (403, "GatedRepo"), "is gated"), ("SHA256SUMS", (403, ""), "403")],
)
def test_a_refusal_of_the_hub_is_named(hub, name, answer, cause, capsys):
    hub.failures[name] = answer
    assert_refused(call(main, ["transfer", "hf://me/model", "--to=positive"], capsys), name, cause)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("hf://me/other", "no such model"),
        ("hf://me/model@v2", "no revision v2"),
        ("hf://model", "hf://OWNER/NAME"),
        ("hf://me/model/../x", "hf://OWNER/NAME"),
        ("hf://me/model/empty", "stx export"),
        ("hf://me/model", "weights.npz"),
    ],
)
def test_a_wrong_address_or_a_damaged_file_is_named(hub, export, address, cause, capsys):
    (export / "weights.npz").write_bytes((export / "weights.npz").read_bytes()[:-1] + b"x")
    assert_refused(call(main, ["transfer", address, "--to=positive"], capsys), cause)
