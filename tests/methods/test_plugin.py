"""The example package, installed and used as anyone's would be."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import EntryPoint

import pytest

import stx_jax
from stx_jax.corpora.toy import toy_corpus
from stx_jax.methods import METHODS
from tests.support import ROOT


@pytest.mark.slow
def test_an_installed_method_trains_rewrites_and_passes_the_contract(tmp_path):
    package = shutil.copytree(ROOT / "examples" / "word_swap", tmp_path / "package")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{ROOT}"}

    def python(*arguments, text=""):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, input=text, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python("-m", "pip", "install", "--no-deps", "--target", "site", package)
    for style, lines in toy_corpus().train.items():
        (tmp_path / style).write_text("\n".join(lines))
    stx = "-c", "from stx_jax.cli.main import main; main()"
    styles = "--style", "negative=negative", "--style", "positive=positive"
    python(*stx, "train", "--method", "word_swap", *styles, "--workdir", "run", "--minutes", 0.3)
    rewrite = python(*stx, "transfer", "run", "--to", "positive", text="The soup was terrible.")
    assert rewrite.startswith("The soup was ") and "terrible" not in rewrite
    assert " passed" in python("-m", "pytest", "-q", package)
    with pytest.raises(stx_jax.UsageError, match="Unknown method 'word_swap'"):
        stx_jax.load(tmp_path / "run")


def test_a_method_that_cannot_be_imported_is_named_and_harms_no_other(monkeypatch):
    monkeypatch.setitem(METHODS.data, "lost", EntryPoint("lost", "no_such_package:Lost", ""))
    assert stx_jax.default_config("editor", "toy").method == "editor"
    with pytest.raises(stx_jax.UsageError, match="no_such_package"):
        stx_jax.default_config("lost", "toy")
