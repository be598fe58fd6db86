import json

import pytest

from stx_jax.cli.main import main
from stx_jax.evaluation import systems
from stx_jax.evaluation.marks import parse_marks, shortfalls
from tests.support import assert_refused, call


@pytest.fixture
def score(review_folder, capsys):
    system = f"mine={review_folder}/reference.{{style}}.0.txt"

    def run(*marks):
        gates = [f"--fail-under={mark}" for mark in marks]
        return call(
            main, ["score", "--data", review_folder, "--system", system, "--json", *gates], capsys
        )

    return run


def test_a_miss_exits_with_1_after_the_table_and_copy_is_not_judged(score):
    assert score("bleu=100", "Accuracy=50").status == 0
    ran = score("bleu=100", "self-bleu=100")
    assert (ran.status, json.loads(ran.out)["systems"]["mine"]["bleu"]) == (1, 100)
    assert [line for line in ran.err.splitlines() if "mine has self_bleu" in line]


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        ("sond=70", "Did you mean 'sound'"),
        ("sound", "SCORE=MARK"),
        ("sound=nan", "SCORE=MARK"),
        ("diversity_2=1", "several rewrites"),
    ],
)
def test_a_mark_that_cannot_be_judged_is_refused(score, mark, cause):
    assert_refused(score(mark), cause)


def test_sound_brings_the_outside_judges(score, monkeypatch):
    def scored(*_, outside, **__):
        return {"systems": {"mine": {"sound": 70.0 if outside else None}}}

    monkeypatch.setattr(systems, "score", scored)
    assert (score("sound=70").status, score("sound=70.1").status) == (0, 1)


def test_a_near_miss_is_not_shown_as_the_mark():
    table, marks = {"systems": {"a": {"sound": 69.999}}}, parse_marks(["sound=70", "sound=5"])
    assert shortfalls(table, ["a"], marks) == ["Failed: a has sound 69.99, which is under 70."]
