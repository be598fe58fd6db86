import hashlib
import http.server
import shutil
import threading

import huggingface_hub
import pytest

import stx_jax
from stx_jax.cli.main import evaluate, main
from tests.support import ROOT, assert_refused, call

BAD = "The soup was terrible."
COMMIT = "1" * 40


@pytest.fixture
def export(trained, tmp_path, capsys):
    assert call(main, ["export", trained("editor"), tmp_path / "export"], capsys).status == 0
    return tmp_path / "export"


@pytest.fixture
def hub(export, tmp_path, monkeypatch):
    """A stand-in that serves the export as me/model. It gives the names that were fetched."""
    fetched = []

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            repository, _, rest = self.path.partition("/resolve/")
            file = export / rest.partition("/")[2]
            is_ours, found = repository == "/me/model", file.is_file()
            content = file.read_bytes() if is_ours and found else b""
            self.send_response(200 if is_ours and found else 404)
            if not (is_ours and found):
                self.send_header("X-Error-Code", "EntryNotFound" if is_ours else "RepoNotFound")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return file.name, content

        def do_GET(self):
            name, content = self.do_HEAD()
            fetched.append(name)
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        constants, address = huggingface_hub.constants, f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield fetched
        server.shutdown()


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
    assert "weights.npz" in hub and "code.py" not in hub
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    ran = call(main, ["transfer", "hf://me/model", "--to=positive"], capsys, BAD.encode())
    assert ran.out == expected[0].rewrites[0].text + "\n"


def test_a_revision_and_a_folder_of_format_1(hub, export):
    shutil.copytree(ROOT / "tests/fixtures/format_1/editor/model", export / "old" / "model")
    assert stx_jax.load("hf://me/model@v1/old/model").method == "editor"


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("hf://me/other", "hf://me/other"),
        ("hf://model", "hf://OWNER/NAME"),
        ("hf://me/model/../x", "hf://OWNER/NAME"),
        ("hf://me/model/empty", "stx export"),
        ("hf://me/model", "weights.npz"),
    ],
)
def test_a_wrong_address_or_a_damaged_file_is_named(hub, export, address, cause, capsys):
    (export / "weights.npz").write_bytes((export / "weights.npz").read_bytes()[:-1] + b"x")
    assert_refused(call(main, ["transfer", address, "--to=positive"], capsys), cause)
