"""Models that need no training."""

import re
from typing import ClassVar

import numpy as np
import pytest

from stx_jax import plugins
from stx_jax.methods import METHODS

SWAPS = {"Thx": "Many thanks", "thx": "thank you", "u": "you", "soup": "hot soup"}


class Scripted(plugins.Writer, plugins.StyleScorer):
    """It knows that "lol" is casual, and no way to mend it."""

    rewords = True
    asked: ClassVar[list[str]] = []

    def generate(self, params, tables, requests):
        self.asked.extend(request.text for request in requests)
        texts = (re.sub(r"\w+", lambda w: SWAPS.get(w[0], w[0]), r.text) for r in requests)
        return [[plugins.Candidate(text, 0.0)] for text in texts]

    def logits(self, texts):
        words = [set(re.findall(r"\w+", text.lower())) for text in texts]
        return np.array([[9 * bool({"thx", "u", "lol"} & w) + 4 * ("okay" in w), 3] for w in words])

    def judge(self, params):
        return plugins.Judge(self)


@pytest.fixture
def asked(monkeypatch):
    """The sentences that the scripted writer was given."""
    monkeypatch.setattr(Scripted, "asked", [])
    return Scripted.asked


@pytest.fixture
def scripted(tmp_path, monkeypatch, asked):
    monkeypatch.setitem(METHODS.data, "scripted", Scripted)
    plugins.save_model(tmp_path / "model", "scripted", ("casual", "formal"))
    return tmp_path / "model"
