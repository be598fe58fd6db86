"""From a user's raw files to rewrites."""

import csv
import itertools
import json
import random
import re
import shlex

import pytest

import stx_jax
from stx_jax.cli.main import evaluate, main
from stx_jax.corpora.toy import toy_corpus
from tests.bases import save_random_bert
from tests.support import ROOT, assert_refused, call

TINY = {
    "model.width": 32,
    "model.hidden_width": 64,
    "model.layers": 1,
    "model.dropout": 0,
    "optimizer.name": "adam",
    "optimizer.learning_rate": 0.01,
    "train.batch_size": 32,
    "train.buckets": 1,
    "train.validation_sentences": 8,
    "train.calibration_sentences": 4,
}
TINY_FLAGS = [f"--config.{name}={value}" for name, value in TINY.items()]


def raw_reviews(count):
    train = toy_corpus(count).train
    return {
        style: [re.sub(r" ([.,!])", r"\1", line).capitalize() for line in lines]
        for style, lines in train.items()
    }


def write_table(path, reviews):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        rows = [("Stars", " Text"), (3, "So-so."), (1, "")]
        rows += [(1 + i % 2, line) for i, line in enumerate(reviews["negative"])]
        csv.writer(file, delimiter=";").writerows(rows + [(5, x) for x in reviews["positive"]])
    columns = ["--text-column", "text", "--style-column", "stars"]
    return ["--table", path, *columns, "--label", "bad=1,2", "--label", "good=5"]


def test_check_describes_the_text(tmp_path, capsys):
    duplicates = 400 - len({line.rstrip(".!") for line in raw_reviews(400)["negative"]})
    ran = call(main, ["check", *write_table(tmp_path / "a.csv", raw_reviews(400))], capsys)
    bad, good = ran.out.split("\n\n")[:2]
    assert bad.startswith("bad\n") and f"400, of which {duplicates} are duplicates" in bad
    assert re.search(r"telling words .*(terrible|awful|rude|bad)", bad) and "rude" not in good
    assert "Skipped 1: label given to no style" in ran.out
    assert "not enough text" in ran.out and "easy to tell apart" in ran.out


@pytest.mark.slow
def test_a_lopsided_table_trains_resumes_and_evaluates(tmp_path, capsys):
    reviews = raw_reviews(4000)
    reviews["positive"] = reviews["positive"][:80]
    table = write_table(tmp_path / "a.csv", reviews)
    train = ["train", *table, "--workdir", tmp_path / "run", "--minutes", "0.01", *TINY_FLAGS]
    first = call(main, train, capsys)
    assert "Skipped 1: blank" in first.err and "too little time" in first.err
    second = call(main, train, capsys)
    assert "Resuming from step 100" in second.err and "Calibrating" not in second.err
    assert_refused(call(main, [*train, "--method", "adaptive"], capsys), "method is editor")

    (tmp_path / "a.csv").unlink()
    arguments = [f"--workdir={tmp_path}/run", "--limit=20", "--sample=0", "-n", "1"]
    assert call(evaluate, arguments, capsys).status == 0
    scores = json.loads((tmp_path / "run" / "eval" / "metrics.json").read_text())["systems"]
    assert scores["editor"]["accuracy"] > scores["copy"]["accuracy"] + 40


@pytest.mark.slow
def test_chinese_trains_and_transfers_among_three_styles(tmp_path):
    draw = random.Random(0)
    frames = list(
        itertools.product(
            ["今天", "昨天", "上周", "晚上"], "东西南北新老", "汤饭面茶鱼菜肉酒", ["很", "真", "太"]
        )
    )
    endings = {"negative": "差糟", "neutral": "凡平", "positive": "好棒"}
    for style, words in endings.items():
        lines = [f"{a}{b}店的{c}{d}{draw.choice(words)}。\n" for a, b, c, d in frames]
        (tmp_path / style).write_text("".join(lines), encoding="gbk")
    files = {style: tmp_path / style for style in endings}
    config = TINY | {"train.steps": 150}
    model = stx_jax.train(files, workdir=tmp_path / "run", encoding="gbk", config=config)
    assert model.styles == list(endings)
    for style in ("neutral", "positive"):
        (result,) = model.transfer("今天Zoë店的汤很差。", to=style)
        assert result.rewrites[0].text in {f"今天Zoë店的汤很{word}。" for word in endings[style]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--style a={a}", "only one style"),
        ("--style a={a} --style b={a}", "same text"),
        ("--style a={a} --style a={few}", "twice"),
        ("--style a={a} --style b={few}", "Too little text"),
        ("--style a={a} --style {few}", "needs a name"),
        ("--style a={a} --style b=missing.txt", "missing.txt"),
        ("--style a={a} --style b={few} --minutes 0", "--minutes"),
        ("--style a={a} --style b={few} --method gan", "onetomany, adaptive, editor"),
        ("", "exactly one way"),
    ],
)
def test_bad_text_is_refused_before_anything_is_written(tmp_path, capsys, arguments, cause):
    (tmp_path / "a").write_text("\n".join(raw_reviews(400)["negative"]))
    (tmp_path / "few").write_text("One.\nTwo.\n")
    flags = arguments.format(a=tmp_path / "a", few=tmp_path / "few").split()
    assert_refused(call(main, ["train", "--workdir", tmp_path / "run", *flags], capsys), cause)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_the_readmes_commands_and_its_example_run(tmp_path, capsys, monkeypatch):
    readme = (ROOT / "README.md").read_text()
    readme = readme.split("## The benchmarks")[0].replace("--method pretrained", "")
    (example,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    for style, lines in (reviews := raw_reviews(4000)).items():
        (tmp_path / f"{style}.txt").write_text("\n".join(lines))
    for name in ("reviews.txt", "page.md", "sources.txt", "rewrites.txt"):
        (tmp_path / name).write_text("The waiter was rude.\n")
    (tmp_path / "bert").mkdir()
    words = sorted({*re.findall(r"\w+", str(reviews).lower())})
    shorter = {
        "train": [*TINY_FLAGS, "--config.train.steps=200"],
        "critic": ["--minutes=0.02", f"--base={save_random_bert(tmp_path / 'bert', words)}"],
    }
    commands = re.findall(r'^(?:echo "(.*)" \| )?stx ((?!serve).*)', readme, re.MULTILINE)
    # Those of the models that need no corpus have tests of their own.
    commands = [each for each in commands if not re.search("tone|sentiment|simple", each[1])]
    assert len(commands) == 7
    for typed, line in commands:
        command, *options = shlex.split(line, comments=True)
        ran = call(main, [command, *options, *shorter.get(command, [])], capsys, typed.encode())
        assert ran.status == 0, ran.err
        if typed:
            best = json.loads(ran.out)["rewrites"][0]
            assert best["text"].startswith("The waiter was ") and "rude" not in best["text"]
    exec(example, {})
    assert capsys.readouterr().out.startswith("ok [('The waiter was ")
