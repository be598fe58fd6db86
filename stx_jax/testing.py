"""The suite that every method passes, for pytest:

class TestMine(MethodContract):
    method = "mine"
"""

import concurrent.futures
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import jax
import numpy as np
import pytest

from stx_jax.api.experiment import Experiment
from stx_jax.api.model import Model
from stx_jax.api.training import train_benchmark
from stx_jax.config import Settings
from stx_jax.corpora.toy import toy_corpus, toy_style_words
from stx_jax.methods.settings import defaults, resolve
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import load_model
from stx_jax.text.edits import apply_edits
from stx_jax.text.prose import attach_marks
from stx_jax.text.views import as_read

SOURCES = {style: lines[:40] for style, lines in toy_corpus().test.items()}


def is_flipped(source: str, text: str, old: str, new: str) -> bool:
    """Judged by the toy grammar itself: only new style words, and all content in its order."""
    gone, wanted, words = set(toy_style_words(old)), set(toy_style_words(new)), set(text.split())
    before, after = ([w for w in line.split() if w not in gone | wanted] for line in (source, text))
    return bool(words & wanted) and not words & gone and before == after


class MethodContract:
    """Trains the method's `smoke` preset on the toy corpus, with `fields` set."""

    method: ClassVar[str]
    fields: ClassVar[Mapping[str, Any]] = {}
    leeway: ClassVar[float] = 0.0  # off the shares of success, for a model too small to reach them

    @classmethod
    def settings(cls, more: Mapping[str, Any] = {}) -> Settings:
        return resolve(defaults(cls.method, "smoke"), {"data.name": "toy", **cls.fields, **more})

    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, tmp_path_factory: pytest.TempPathFactory) -> Path:
        train_benchmark(cls.settings(), str(workdir := tmp_path_factory.mktemp("run")))
        return workdir

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, run: Path) -> Model:
        return Model(run)

    @pytest.mark.parametrize(("old", "new"), [("negative", "positive"), ("positive", "negative")])
    def test_it_really_transfers(self, model: Model, old: str, new: str) -> None:
        results = model.transfer(SOURCES[old], to=new)
        flipped = [is_flipped(r.source, r.rewrites[0].text, old, new) for r in results]
        assert np.mean(flipped) >= 0.7 - self.leeway
        assert np.mean([result.status == "ok" for result in results]) >= 0.9 - self.leeway

    def test_several_rewrites_are_distinct_and_their_edits_rebuild_them(self, model: Model) -> None:
        results = model.transfer(SOURCES["negative"][:10], to="positive", n=3)
        assert np.mean([len(result.rewrites) for result in results]) > 2.5
        for result in results:
            texts = [rewrite.text for rewrite in result.rewrites]
            assert len(set(texts)) == len(texts) <= 3
            assert texts == [apply_edits(result.source, r.edits) for r in result.rewrites]

    def test_neighbours_order_and_threads_change_no_output(self, model: Model) -> None:
        lines = SOURCES["positive"][:12]
        crowded = model.transfer(["", *lines[::-1], " and ".join(lines[:3])], to="negative", n=2)
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            alone = list(pool.map(lambda line: model.transfer(line, "negative", n=2)[0], lines))
        assert crowded[1:-1] == alone[::-1]

    def test_strength_moves_further_and_zero_moves_nothing(self, model: Model) -> None:
        at = [
            model.transfer(SOURCES["negative"], "positive", strength=s) for s in (0, 0.05, 0.5, 1)
        ]
        assert [result.rewrites[0].text for result in at[0]] == SOURCES["negative"]
        assert {result.status for result in at[0]} == {"unchanged"}
        scores = [
            np.mean([result.rewrites[0].style_score or 0 for result in results]) for results in at
        ]
        assert np.diff(scores).min() > -0.01
        assert scores[0] < 0.1 and scores[1] < scores[3] and scores[3] > 0.85 - self.leeway

    def test_raw_text_keeps_its_form(self, model: Model) -> None:
        lines = [f"The  {food} was terrible at Zoë's." for food in ("soup", "pizza", "rice")]
        results = model.transfer(lines, to="positive")
        assert any(result.status == "ok" for result in results)
        for text in (result.rewrites[0].text for result in results):
            assert " Zoë's" in text and text[0].isupper() and " ." not in text

    def test_every_byte_outside_the_edits_stays(self, model: Model) -> None:
        random, lines = np.random.default_rng(0), SOURCES["negative"][:16]
        lines = [attach_marks(line).rstrip(".!") + "!" for line in lines]
        for line, clean in zip(lines, model.transfer(lines, "positive"), strict=True):
            marker = random.choice(["", "3. ", "• ", "(b)\u00a0", "\ufeff- "])
            spoilt = marker + "".join(
                random.choice([" ", "\u00a0", "\u2009", "  ", " \u200b"])
                if character == " "
                else character + random.choice(["", "", "", "\u00ad", "\u200b", "\u2060"])
                for character in line[:-1]
            )
            (result,) = model.transfer(spoilt + "\u202f!", "positive")
            best = result.rewrites[0]
            assert (result.status, len(best.edits)) == (clean.status, len(clean.rewrites[0].edits))
            assert best.text.startswith(marker) and best.text == apply_edits(
                result.source, best.edits
            )
            for edit, plain in zip(best.edits, clean.rewrites[0].edits, strict=True):
                assert (
                    as_read(result.source[edit.start : edit.end]) == line[plain.start : plain.end]
                )
                assert edit.replacement == plain.replacement

    def test_any_string_keeps_its_row(self, model: Model) -> None:
        lines = ["The soup \ud83d was terrible.", "The soup\0 was\u2028terrible 好 😀", "", "?"]
        for line, result in zip(lines, model.transfer(lines, "positive", n=2), strict=True):
            assert all(apply_edits(line, r.edits) == r.text for r in result.rewrites)

    def test_every_group_of_parameters_has_one_update(self, run: Path) -> None:
        method = Experiment(self.settings(), toy_corpus(), RunDirectory(run)).method
        groups = jax.eval_shape(method.init, jax.random.key(0))
        assert sorted(update.group for update in method.updates()) == sorted(groups)
        assert groups.keys().isdisjoint(method.frozen())

    def test_stopped_and_resumed_equals_uninterrupted(self, run: Path, tmp_path: Path) -> None:
        brief = {"train.steps": self.settings().train.steps // 2, "train.calibration_sentences": 2}
        for settings in (self.settings(brief), self.settings()):
            train_benchmark(settings, str(tmp_path))
        whole, resumed = (vars(load_model(workdir)[1]) for workdir in (run, tmp_path))
        jax.tree.map(np.testing.assert_array_equal, whole, resumed)

    def test_an_export_needs_nothing_else(self, run: Path, model: Model, tmp_path: Path) -> None:
        Model(shutil.copytree(run, tmp_path / "run")).export(tmp_path / "exported")
        shutil.rmtree(tmp_path / "run")
        exported, lines = Model(tmp_path / "exported"), SOURCES["negative"][:3]
        assert exported.transfer(lines, "positive") == model.transfer(lines, "positive")
