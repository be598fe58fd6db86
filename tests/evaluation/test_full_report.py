"""The report of a real run, with a critic, outside judges and the picture of its vectors."""

import json
import shutil

import pytest

from stx_jax.api import evaluate
from stx_jax.cli.main import main
from stx_jax.corpora.corpus import Corpus
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.tables import cells
from stx_jax.run.model import load_model
from tests.bases import save_random_bert

pytestmark = pytest.mark.slow
_CUT_OFF = """all => all.filter(cell => cell.scrollWidth > cell.clientWidth
    || cell.getBoundingClientRect().right > document.documentElement.clientWidth
).map(cell => cell.innerText)"""


@pytest.fixture(scope="module")
def folder(trained, outside_folders, tmp_path_factory):
    run = shutil.copytree(trained("adaptive"), tmp_path_factory.mktemp("full") / "run")
    base = save_random_bert(tmp_path_factory.mktemp("base"), load_model(run)[0].vocabulary.words)
    main(["critic", str(run), "--base", str(base), "--minutes", "0.01"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evaluate, "OutsideJudges", lambda: OutsideJudges(*outside_folders))
        main(["evaluate", f"--workdir={run}", "--outside", "-n2", "--limit=8", "--sample=3"])
    return run / "eval"


@pytest.fixture
def table(folder, page):
    page.goto((folder / "report.html").as_uri())
    return json.loads((folder / "metrics.json").read_text())


def test_the_verdicts_on_the_rows_add_up_to_the_accuracies(table, page):
    scores = table["systems"]["adaptive"]
    assert "the critic's confidence" in page.inner_text("#rewrites")
    for judge, score in (("judge", "accuracy"), ("outside judge", "outside_accuracy")):
        page.click(f"button[value='{judge}']")
        misses = page.locator(".rewrites li:visible").count()
        assert 100 * (1 - misses / 16) == pytest.approx(scores[score])
    assert misses == 8  # the outside classifier always says "positive"


def test_every_plot_names_its_lines(table, folder, page):
    assert page.inner_text("#scores h2") == "Scores on 16 test lines"
    kept, trade_off, steps, dial, vectors = page.locator("figure").all_text_contents()
    assert "out of 16 test lines" in kept
    assert "dev lines" in trade_off and "other systems, on 16 test lines" in trade_off
    assert "dev lines" in steps
    assert "by strength, on 6 test lines" in dial and "other systems, on 16 test lines" in dial
    assert "The vectors of 6 test lines" in vectors
    assert page.locator(".panels svg").count() > 1
    assert {path.stem for path in folder.glob("*.png")} == {"sound", "strength", "pca"}


@pytest.mark.parametrize(
    "media, width", [("screen", 1280), ("screen", 870), ("screen", 360), ("print", 700)]
)
def test_no_column_is_cut_off(table, page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.locator("tr.subject td:visible").count() == len(cells.columns(table)) > 12
    assert page.locator("th:visible, td:visible").evaluate_all(_CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_written_outputs_keep_their_numbers(tmp_path):
    lines = {style: ["we came at _num_ .", "it is n't ok ."] for style in "ab"}
    corpus = Corpus(("a", "b"), lines, lines, lines)
    assert corpus.form.number_token
    evaluate._write_outputs(tmp_path, corpus, ("a", "b"), [["We came at 6:30."]])
    assert (tmp_path / "outputs.a.txt").read_text() == "we came at 6:30 .\n"
