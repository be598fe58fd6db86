import dataclasses

import numpy as np
import pytest

from stx_jax.evaluation.report import pca
from stx_jax.evaluation.report.contents import (
    Latents,
    Report,
    ShownRewrite,
    StrengthPoint,
    TrainingCurve,
    TrainingPoint,
)
from stx_jax.evaluation.report.kept import kept_points
from stx_jax.evaluation.report.page import write_pictures, write_report
from stx_jax.evaluation.scoring import Scorer
from stx_jax.evaluation.tables import cells

MARKUP = "_</svg><img src=x>$\\y{$ 好"


@pytest.fixture
def report(scorer, right):
    points = [TrainingPoint(100 * i, 20.0 * i, 99.0 - i, 70.0 - i) for i in range(1, 5)]
    vectors = np.random.default_rng(0).normal(size=(20, 6))
    fine = ShownRewrite(
        "Cold soup.", "Hot soup.", [(0, 4, "Hot")], "ok", 0.9, "negative", "positive"
    )
    return Report(
        title=MARKUP,
        table=scorer.table({MARKUP: right, "other" + MARKUP: right}, [(MARKUP, "copy")]),
        curves=[TrainingCurve(MARKUP, points, [300], 96), TrainingCurve("second", points[:1])],
        strengths=[StrengthPoint(0, 0, self_bleu=100), StrengthPoint(1, 95, self_bleu=50)],
        latents=[Latents(w, vectors + w, [MARKUP, "b"] * 10) for w in (0, 1)],
        rewrites=[
            *[fine] * 30,
            ShownRewrite("a" * 300, "a" * 300, [], "too_long", None, "negative", "positive"),
            ShownRewrite(
                "😀 <b>", f"😀 {MARKUP}", [(2, 5, MARKUP)], "missed_style", 0.4, MARKUP, "b"
            ),
        ],
    )


def test_the_page_in_a_browser(report, page, tmp_path):
    write_report(tmp_path / "report.html", report)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text("h1") == page.inner_text("tr.subject th") == MARKUP
    assert page.locator("img, b").count() == 0
    labels = {f"{MARKUP}, on 96 dev lines", "learning rate fell", "copy"}
    assert labels <= set(page.locator("text").all_text_contents())

    assert page.locator("tr.direction:visible").count() == 0
    page.check("#by-direction")
    assert page.locator("tr.direction:visible").count() == 8

    shown = page.locator(".rewrites li:visible")
    assert shown.first.locator("del, ins").all_inner_texts() == ["<b>", MARKUP]
    assert shown.count() == 25
    page.click("#more")
    assert shown.count() == 32
    assert shown.last.locator(".after").inner_text() == "Hot soup."
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.click("button[value=too_long]")
    assert shown.count() == 1
    page.fill("#search", "soup")
    assert page.inner_text("#shown") == "No rewrite matches."


def test_a_rewrite_that_the_judge_fails_is_not_shown_as_good(report, page, tmp_path):
    rewrites = [
        dataclasses.replace(report.rewrites[0], verdicts={"judge": on_style})
        for on_style in [True] * 28 + [False] * 2
    ]
    write_report(tmp_path / "report.html", Report(rewrites=rewrites))
    page.goto((tmp_path / "report.html").as_uri())
    shown = page.locator(".rewrites li:visible")
    verdicts = shown.locator(".judged").all_inner_texts()
    assert verdicts[:3] == ["judge: missed", "judge: missed", "judge: on style"]
    colours = shown.locator(".status").evaluate_all(
        "all => all.map(x => getComputedStyle(x).color)"
    )
    assert colours[0] != colours[2]
    page.click("button:text('judge: missed 2')")
    assert shown.count() == 2


def test_a_reference_scored_against_itself_is_noted(reviews, scorer, report, page, tmp_path):
    assert cells.AGAINST_ITSELF not in cells.notes(scorer.table({}))
    single = {direction: sets[:1] for direction, sets in reviews.references.items()}
    table = Scorer(dataclasses.replace(reviews, references=single)).table({})
    assert cells.AGAINST_ITSELF in cells.notes(table)
    write_report(tmp_path / "report.html", Report(table=table))
    page.goto((tmp_path / "report.html").as_uri())
    assert "100.0*" in page.inner_text("tr:has(th:text-is('human'))")
    assert f"* {cells.AGAINST_ITSELF}" in page.inner_text(".notes")


def test_pictures(report, tmp_path):
    paths = write_pictures(tmp_path, report)
    assert [path.name for path in paths] == ["strength.png", "pca.png"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)


def test_any_part_may_be_absent(tmp_path):
    write_report(tmp_path / "report.html", Report(curves=[TrainingCurve("unvalidated", [])]))
    assert "<section" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert write_pictures(tmp_path, Report()) == []


def test_one_projection_serves_all_strengths():
    vectors = np.random.default_rng(0).normal(size=(50, 5)) * 0.01
    moved = vectors + np.array([3, 0, 4, 0, 0])
    before, after = pca.project([Latents(0, vectors, ["a"] * 50), Latents(1, moved, ["a"] * 50)])
    np.testing.assert_allclose(np.abs(after - before), [[5, 0]] * 50, atol=0.01)


def test_soundness_against_the_share_kept(report, tmp_path):
    assert kept_points(report.rewrites) == []
    rewrites = [
        dataclasses.replace(report.rewrites[0], confidence=sure, flags=[MARKUP], sound=sound)
        for sure, sound in ((0.2, 0.0), (0.8, 0.5))
    ]
    assert kept_points(rewrites) == [
        {"share": 50, "confidence": 80, "sound": 50, "min_confidence": 0.8},
        {"share": 100, "confidence": 50, "sound": 25, "min_confidence": 0.2},
    ]
    write_report(tmp_path / "report.html", Report(rewrites=rewrites))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Share of lines kept" in page and "at least 0.7" in page and "<img" not in page
