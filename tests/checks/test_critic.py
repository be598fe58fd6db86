"""A random base model serves for the plumbing. Only the real one can judge."""

import json
import shutil
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stx_jax
from stx_jax.checks.critic.meaning import changes_a_fact
from stx_jax.cli.main import main
from stx_jax.rewriting.confidence import with_confidence
from stx_jax.run.model import load_model
from tests.bases import save_random_bert
from tests.support import ROOT, assert_refused, call, contents

SOURCE = "the soup was bland and the waiter was rude ."
RIGHT = "the soup was delicious and the waiter was friendly ."
HALF = "the soup was delicious and the waiter was rude ."
OLD_RUN = ROOT / "tests" / "fixtures" / "format_1" / "editor"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return save_random_bert(
        tmp_path_factory.mktemp("base"), load_model(OLD_RUN)[0].vocabulary.words
    )


@pytest.fixture(scope="module")
def run(base, tmp_path_factory):
    """A run of format 1, with a critic."""
    run = shutil.copytree(OLD_RUN, tmp_path_factory.mktemp("critic") / "run")
    main(["critic", str(run), "--base", str(base), "--minutes", "0.01"])
    return run


@pytest.fixture(scope="module")
def model(run):
    return stx_jax.load(run)


def test_a_review_stands_alone_and_survives_an_export(model, tmp_path):
    rewrites = [RIGHT, HALF, SOURCE, "", "soup " * 300]
    reviews = model.review([SOURCE] * 5, rewrites, to="Positive")
    assert [model.review(SOURCE, text, to="positive")[0] for text in rewrites] == reviews
    assert "unchanged" in reviews[2].flags
    assert reviews[3:] == [(0, ("empty",)), (0, ("too long to judge",))]
    model.export(tmp_path / "export")
    assert stx_jax.load(tmp_path / "export").review([SOURCE] * 5, rewrites, "positive") == reviews


@settings(max_examples=40)
@given(st.text(max_size=30), st.text(st.characters(), max_size=30))
def test_any_text_gets_a_probability_and_a_doubt_gets_a_reason(model, source, rewrite):
    ((confidence, flags),) = model.review(source, rewrite, "positive")
    assert 0 <= confidence <= 1
    assert flags or confidence >= 0.5


def test_the_critic_chooses_and_every_rewrite_has_its_confidence(run, model):
    texts = [SOURCE, "our chef was very lazy .", RIGHT, "", "Hola, señor."]
    *results, empty, foreign = model.transfer(texts, "positive", n=3)
    assert empty.rewrites[0].confidence == foreign.rewrites[0].confidence == 0
    for result in results:
        texts_of = [rewrite.text for rewrite in result.rewrites]
        reviews = model.review([result.source] * len(texts_of), texts_of, "positive")
        found = [rewrite.confidence for rewrite in result.rewrites]
        assert found == sorted((review.confidence for review in reviews), reverse=True)
    plain = stx_jax.load(run, {"rewrite.reviews": 0}).transfer(SOURCE, "positive")[0].rewrites[0]
    assert plain.confidence is None
    chosen = model.transfer(SOURCE, "positive")[0].rewrites[0]
    assert chosen.confidence >= model.review(SOURCE, plain.text, "positive")[0].confidence


def test_the_review_command(run, tmp_path, capsys):
    (tmp_path / "a.txt").write_text(f"\ufeff{SOURCE}\r\n\r\n{SOURCE}\r\n")
    arguments = ["review", run, "--to", "positive", tmp_path / "a.txt", "-"]
    ran = call(main, arguments, capsys, f"{RIGHT}\n\n{SOURCE}\n\n".encode())
    rows = [json.loads(line) for line in ran.out.splitlines()]
    assert [row["rewrite"] for row in rows] == [RIGHT, "", SOURCE]
    assert rows[1] == {"source": "", "rewrite": "", "confidence": 0, "flags": ["empty"]}
    assert_refused(call(main, arguments, capsys, b"one\n"), "has 3 lines", "has 1")
    arguments[1] = OLD_RUN
    assert_refused(call(main, arguments, capsys), "stx critic")


def test_labels_refit_it_and_leave_its_head(run, model, tmp_path, capsys):
    copy = shutil.copytree(run, tmp_path / "run")
    rows = [f"{SOURCE},{RIGHT},positive,0\n{SOURCE},{HALF},positive,1\n"] * 40
    (tmp_path / "labels.csv").write_text("source,rewrite,to,sound\n" + "".join(rows))
    assert call(main, ["critic", copy, "--labels", tmp_path / "labels.csv"], capsys).status == 0
    right, half = stx_jax.load(copy).review([SOURCE] * 2, [RIGHT, HALF], "positive")
    assert right.confidence < 0.3 and half.confidence > 0.6
    assert (copy / "model/critic.npz").read_bytes() == (run / "model/critic.npz").read_bytes()


def test_a_refused_fit_changes_nothing(run, base, model, tmp_path, capsys):
    before, export = contents(run / "model"), tmp_path / "export"
    model.export(export)
    headless = shutil.copytree(base, tmp_path / "headless")
    (headless / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]")
    for arguments, cause in (
        ([run, "--minutes", "nan"], "--minutes must be above 0"),
        ([run, "--base", tmp_path / "absent"], "no folder"),
        ([run, "--base", headless], "masked language model"),
        ([export, "--base", base], "Give the run directory"),
    ):
        assert_refused(call(main, ["critic", *arguments], capsys), cause)
    assert contents(run / "model") == before


@pytest.mark.parametrize(
    ("rewrite", "changes"),
    [
        ("We paid Mark $40, and Mr. Bad was kind.", False),
        ("we paid mark $ _num_ , and mr. bad was kind .", False),
        ("We paid Mark $4, and Mr. Bad was kind.", True),
        ("We paid Mike $40, and Mr. Bad was kind.", True),
        ("We paid Mark $40, and Mr. Good was kind.", True),
        ("We paid Mark $40, and Mr. Bad was kind: www.a.com", True),
    ],
)
def test_names_and_numbers(rewrite, changes):
    vocabulary = load_model(OLD_RUN)[0].vocabulary
    vocabulary.form = vocabulary.form._replace(number_token="_num_")
    source = "We paid Mark $40, and Mr. Bad was rude."
    assert changes_a_fact(source, rewrite, (0, 1), vocabulary) == changes


@pytest.mark.slow
def test_the_real_base_tells_each_kind_of_fault(tmp_path):
    run = shutil.copytree(OLD_RUN, tmp_path / "run")
    stx_jax.fit_critic(run, minutes=0.3)
    faults = {
        HALF: "partly in another style",
        SOURCE: "unchanged",
        "we left the pub happy after lunch .": "meaning changed",
        "the soup was loved and the waiter was friendly the .": "awkward wording",
    }
    right, *others = stx_jax.load(run).review([SOURCE] * 5, [RIGHT, *faults], "positive")
    assert right.confidence > 0.7 and not right.flags
    for review, flag in zip(others, faults.values(), strict=True):
        assert review.confidence < 0.7 and flag in review.flags


@pytest.mark.parametrize(("confidence", "flags"), [(0.1, ("unchanged", "off")), (0.9, ())])
def test_a_line_left_as_in_style_is_flagged_if_the_critic_doubts_it(confidence, flags):
    critic = SimpleNamespace(review=lambda _: [(confidence, ("unchanged", "off"))])
    left = stx_jax.Result("line", (stx_jax.Rewrite("line", 0.9),), "already_in_style")
    assert with_confidence(critic, [left], 1)[0].rewrites[0].flags == flags
