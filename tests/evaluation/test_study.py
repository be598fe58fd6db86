import json

import numpy as np
import pytest
from scipy import stats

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


def write_answers(path, key, rater, answers, **more):
    path.write_text(json.dumps({"study": key["study"], "rater": rater, "answers": answers} | more))
    return path


def votes_for(key, systems):
    """Answers that prefer these systems on the first sentences, and skip the others."""
    answers = [{} for _ in key["items"]]
    for answer, item, system in zip(answers, key["items"], systems, strict=False):
        answer["style"] = "A" if item["A"] == system else "B"
    return answers


def start_as(page, folder, name):
    page.goto((folder / "study.html").as_uri())
    page.fill("#rater", name)
    page.keyboard.press("Enter")


def downloaded(page):
    with page.expect_download() as download:
        page.click(".download:visible")
    return download.value.path()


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


def test_who_counts_as_a_rater(create, tmp_path, caplog):
    key = create()

    def count(*sheets):
        files = [
            write_answers(tmp_path / f"{i}.json", key, name, votes_for(key, ["mended"] * n), **more)
            for i, (name, n, more) in enumerate(sheets)
        ]
        result = tally(tmp_path, files)
        return result["raters"], result["questions"]["style"]["votes"]

    assert count(("Sam", 3, {}), ("Idle", 0, {})) == (1, 3)
    assert "1.json holds no answers" in caplog.text
    assert count(("Sam", 3, {}), ("sam", 2, {})) == (2, 5)
    assert count(("Sam", 3, {"id": "1"}), ("Sam", 2, {"id": "2"})) == (2, 5)
    assert "two raters named 'Sam'" in caplog.text
    newer, older = ({"id": "1", "saved": f"2025-01-0{day}"} for day in (2, 1))
    assert count(("Sam", 9, newer), ("Sam", 2, older)) == (1, 9)


@pytest.mark.parametrize("wins, losses", [(10, 0), (0, 20), (14, 6), (5, 5), (1, 0)])
def test_with_one_rater_p_is_that_of_the_sign_test(create, tmp_path, wins, losses):
    answers = votes_for(key := create(), ["mended"] * wins + ["untouched"] * losses)
    result = tally(tmp_path, [write_answers(tmp_path / "1.json", key, "one", answers)])
    exact = stats.binomtest(wins, wins + losses).pvalue
    assert result["questions"]["style"]["p_value"] == pytest.approx(exact)


def test_with_several_raters_p_is_that_of_every_permutation(create, tmp_path):
    key, signs = create(), np.random.default_rng(0).choice([1, -1], (4, 9), p=[0.7, 0.3])
    answers = [votes_for(key, np.where(own > 0, "mended", "untouched")) for own in signs]
    files = [write_answers(tmp_path / f"{i}.json", key, i, own) for i, own in enumerate(answers)]
    exact = stats.permutation_test([signs.sum(axis=0)], np.sum, permutation_type="samples").pvalue
    assert tally(tmp_path, files)["questions"]["style"]["p_value"] == pytest.approx(exact)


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

    def good_side():
        assert page.inner_text("#target") == MARKUP
        assert page.locator(".side li").count() == 10
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        return "A" if f"Good 4 {MARKUP}" in page.inner_text(".side.A") else "B"

    start_as(page, tmp_path, "Zoë / 1")
    assert page.is_disabled("#next")
    for question in ("style", "content", "fluency", "diversity"):
        page.check(f"input[name={question}][value={good_side()}]")
    page.check("input[name=overall][value=none]")
    page.click("#next")
    start_as(page, tmp_path, "Zoë / 1")
    assert page.inner_text("#position") == "Sentence 2 of 2"
    page.keyboard.type({"A": "1", "B": "3"}[good_side()] * 5 + "\n")
    questions = tally(tmp_path, [downloaded(page)])["questions"]
    assert [result["first"]["share"] for result in questions.values()] == [100] * 4 + [50]


def test_a_tab_left_open_loses_no_answers_of_another(create, page, tmp_path):
    create()
    other = page.context.new_page()
    for tab in (page, other):
        start_as(tab, tmp_path, "Sam")
    other.keyboard.type("1111\n" * 9)
    page.locator("#answered", has_text="9 answered").wait_for()
    page.check("input[name=style][value=B]")
    other.locator("#answered", has_text="9 answered").wait_for()
    result = tally(tmp_path, [downloaded(other), downloaded(page)])
    assert (result["raters"], result["sentences"]) == (1, 9)


def test_a_reload_keeps_the_name_and_a_slip_starts_nothing(create, page, tmp_path):
    create()
    start_as(page, tmp_path, "Sam Lee")
    page.keyboard.type("1111\n" * 2)
    page.reload()
    assert page.input_value("#rater") == "Sam Lee"
    start_as(page, tmp_path, "sam  lee")
    assert page.inner_text("#position") == "Sentence 3 of 20"
    start_as(page, tmp_path, "Sam Le")
    assert page.is_visible("#stranger") and page.is_hidden("#rating")
    page.click("#afresh")
    page.keyboard.type("3333\n")
    assert page.inner_text("#answered") == "1 answered by Sam Le"
    page.reload()
    page.click("button:text('Go on as Sam Lee (2 of 20 answered)')")
    assert page.inner_text("#position") == "Sentence 3 of 20"


def test_a_browser_that_stores_nothing_still_gives_the_answers(create, page, tmp_path):
    create()
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    start_as(page, tmp_path, "Sam")
    page.keyboard.type("1111\n" * 2)
    assert page.is_visible("#unsaved")
    assert tally(tmp_path, [downloaded(page)])["sentences"] == 2
