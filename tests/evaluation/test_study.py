import json

import numpy as np
import pytest

from stx_jax.cli import study
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError
from stx_jax.evaluation.study.create import create_study
from stx_jax.evaluation.study.tally import agreement, tally

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def create(command, review_folder, tmp_path):
    def run(*arguments):
        command(
            study,
            *("create", "--data", review_folder, "--out", tmp_path, "--sentences", 20),
            *("--system", f"mended={review_folder}/reference.{{style}}.0.txt"),
            *("--system", f"untouched={review_folder}/test.{{style}}.txt", *arguments),
        )
        return json.loads((tmp_path / "key.json").read_text())

    return run


def write_answers(path, key, rater, answers):
    path.write_text(json.dumps({"study": key["study"], "rater": rater, "answers": answers}))
    return path


def test_the_page_is_blind_shuffled_and_balanced(create, tmp_path):
    key, html = create(), (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "mended" not in html and "untouched" not in html
    sides, lines = ([item[field] for item in key["items"]] for field in ("A", "line"))
    assert sides.count("mended") == 10
    assert len(set(sides[::2])) == 2
    assert lines != sorted(lines)
    assert key["questions"] == ["style", "content", "fluency", "overall"]
    assert create() == key
    with pytest.raises(UsageError, match="another study"):
        create("--seed", 1)
    with pytest.raises(UsageError, match="several rewrites"):
        create("--sets")


def test_the_tally_undoes_the_blinding(create, command, tmp_path):
    key = create()
    winners = [{"style": "A" if item["A"] == "mended" else "B"} for item in key["items"]]
    files = [
        write_answers(tmp_path / "1.json", key, "one", winners),
        write_answers(tmp_path / "2.json", key, "two", [{"style": "none"}] * 5 + [{}] * 15),
    ]
    style = json.loads(command(study, "tally", tmp_path, *files, "--json"))["questions"]["style"]
    assert [style[c]["share"] for c in ("first", "no_preference", "second")] == [80, 20, 0]
    assert style["first"]["interval"][0] < 80 < style["first"]["interval"][1]
    assert (style["votes"], style["agreement"]) == (25, 0)
    assert style["p_value"] < 0.01
    for file_format in ("text", "csv", "latex", "markdown"):
        assert "80.0 (" in command(study, "tally", tmp_path, *files, "--format", file_format)


def test_bad_answer_files(create, tmp_path):
    key = create()
    good = write_answers(tmp_path / "good.json", key, "one", [{"style": "A"}] * 20)
    for message, path in {
        "both by": good,
        "another study": write_answers(tmp_path / "a", {"study": "other"}, "two", []),
        "do not fit": write_answers(tmp_path / "b", key, "two", [{"style": "C"}] * 20),
        "is not answers": tmp_path / "study.html",
        "Cannot read": tmp_path / "absent.json",
    }.items():
        with pytest.raises(UsageError, match=message):
            tally(tmp_path, [good, path])


def test_alpha_agrees_with_nltk():
    task = pytest.importorskip("nltk.metrics.agreement").AnnotationTask
    votes = np.array([[3, 0, 0], [1, 1, 0], [0, 1, 3], [0, 2, 0], [1, 0, 0], [1, 1, 1]])
    labels = [
        (rater, item, choice)
        for item, counts in enumerate(votes)
        for rater, choice in enumerate(np.repeat(range(3), counts))
    ]
    assert agreement(votes)["alpha"] == pytest.approx(task(labels).alpha())
    assert agreement(votes[4:5]) == {"agreement": None, "alpha": None}


def test_a_rater_from_start_to_tally(page, tmp_path):
    lines = {"plain": [f"One {MARKUP}", "Two " + "o" * 200], MARKUP: ["Three."]}
    corpus, direction = Corpus(("plain", MARKUP), lines, lines, lines), ("plain", MARKUP)
    systems = {
        "ours": {direction: [[f"Good {k} {MARKUP}" for k in range(5)]] * 2},
        "theirs": {direction: [["Bad."], [""]]},
    }
    create_study(tmp_path, corpus, systems, sets=True)
    page.set_viewport_size({"width": 360, "height": 800})

    def start():
        page.goto((tmp_path / "study.html").as_uri())
        page.fill("#rater", "Zoë / 1")
        page.keyboard.press("Enter")

    def good_side():
        assert page.inner_text("#target") == MARKUP
        assert page.locator(".side li").count() == 10
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        return "A" if f"Good 4 {MARKUP}" in page.inner_text(".side.A") else "B"

    start()
    assert page.is_disabled("#next")
    for question in ("style", "content", "fluency", "diversity"):
        page.check(f"input[name={question}][value={good_side()}]")
    page.check("input[name=overall][value=none]")
    page.click("#next")
    start()
    assert page.inner_text("#position") == "Sentence 2 of 2"
    page.keyboard.type({"A": "1", "B": "3"}[good_side()] * 5 + "\n")
    with page.expect_download() as download:
        page.click("#finished .download")
    questions = tally(tmp_path, [download.value.path()])["questions"]
    assert [result["first"]["share"] for result in questions.values()] == [100] * 4 + [50]
