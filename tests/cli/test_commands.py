import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stx_jax.cli.main import evaluate, main, train
from stx_jax.corpora.builtin import load_corpus
from stx_jax.corpora.layouts import write_folder
from stx_jax.corpora.toy import toy_corpus
from tests.support import assert_refused, call, tiny_arguments

STX = Path(sys.executable).with_name("stx")
BAD = "The soup was terrible."


@pytest.fixture
def run(trained):
    return trained("editor")


@pytest.fixture
def transfer(run, capsys):
    def go(*arguments, stdin=b""):
        return call(main, ["transfer", run, "--to", "positive", *arguments], capsys, stdin)

    return go


def test_help_does_not_import_jax():
    code = "import sys, stx_jax.cli.main; sys.exit('jax' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_training_ends_with_rewrites_and_their_scores(run):
    shown = (run.parent / "editor.out").read_text()
    assert "\nnegative: " in shown and "\n  positive 0.9" in shown.replace("1.00", "0.99")
    assert list((run / "logs" / "tensorboard").iterdir())


def test_training_first_says_that_a_papers_method_has_our_additions(tmp_path, capsys):
    def first_line(*more):
        arguments = tiny_arguments("adaptive", tmp_path / str(len(more)), "--prepare-only", *more)
        return call(train, arguments, capsys).err.splitlines()[0]

    assert "with our additions" in first_line()
    assert "additions" not in first_line("--config.recipe=paper")


def test_one_line_out_for_each_line_in(transfer):
    lines = [BAD, "", "Привет\u2028мир\x0c!", "awful " * 200, BAD]
    ran = transfer(stdin="\r\n".join(lines).encode("utf-16"))
    out = ran.out.split("\n")
    assert out[1:4] == lines[1:4] and out[0] == out[4] != BAD and out[5:] == [""]
    assert ran.err == "2 ok, 1 empty, 1 unchanged, 1 too_long\n"


def test_jsonl_from_a_file_named_after_the_options(transfer, tmp_path):
    (tmp_path / "in.txt").write_text(BAD)
    row = json.loads(transfer("-n", "2", "--format", "jsonl", tmp_path / "in.txt").out)
    assert (row["source"], row["status"], len(row["rewrites"])) == (BAD, "ok", 2)
    word = row["rewrites"][0]["text"][13:-1]
    assert row["rewrites"][0]["edits"] == [{"start": 13, "end": 21, "replacement": word}]
    assert transfer("-n", "2", stdin=BAD.encode()).out.split("\t")[0] == row["rewrites"][0]["text"]


def test_a_table_keeps_its_rows_and_adds_no_formula(transfer, tmp_path):
    (tmp_path / "in.csv").write_text(f'id;Text\n1;"{BAD}\nYes"\n2;=1+1\n3;\n')
    ran = transfer("--table", tmp_path / "in.csv", "--text-column", "text")
    rows = list(csv.reader(io.StringIO(ran.out), delimiter=";"))
    assert rows[0] == ["id", "Text", "rewrite", "status", "style_score"]
    assert rows[1][:2] == ["1", f"{BAD}\nYes"] and rows[1][3] == "ok" and float(rows[1][4]) > 0.5
    assert [row[:4] for row in rows[2:]] == [
        ["2", "=1+1", "'=1+1", "unchanged"],
        ["3", "", "", "empty"],
    ]


def test_lines_before_bad_bytes_are_not_lost(transfer):
    ran = transfer(stdin=BAD.encode() + b"\ncaf\xe9\n")
    assert ran.status == 2 and ran.out.count("\n") == 1
    assert "line 2" in ran.err and "--encoding" in ran.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--to", "happy"], "negative, positive"),
        (["--strength", "2"], "from 0 to 1"),
        (["--strength", "much"], "--strength"),
        (["--like", "so good"], "onetomany"),
        (["no-such-file.txt"], "no-such-file.txt"),
        (["--table", "a.csv"], "--text-column"),
    ],
)
def test_mistakes(transfer, arguments, cause):
    assert_refused(transfer(*arguments), cause)


def test_a_missing_model(tmp_path, capsys):
    assert_refused(call(main, ["transfer", tmp_path, "--to", "a"], capsys), "holds no model")
    assert_refused(call(evaluate, [f"--workdir={tmp_path}/x"], capsys), "does not exist")


def test_classify(run, capsys):
    ran = call(main, ["classify", run], capsys, f"{BAD}\n\nDelicious soup!\n".encode())
    rows = [line.split("\t") for line in ran.out.splitlines()]
    assert [row[0] for row in rows] == ["negative", "", "positive"]
    assert float(rows[0][1]) > 0.8


def test_export_overwrites_nothing(run, tmp_path, capsys):
    assert call(main, ["export", run, tmp_path], capsys).status == 0
    assert_refused(call(main, ["export", run, tmp_path], capsys), "already exists")


def test_a_pipe_is_answered_line_by_line_and_may_close(run):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([STX, "transfer", run, "--to", "positive"], bufsize=0, **pipes) as stx:
        stx.stdin.write(BAD.encode() + b"\n")
        assert stx.stdout.readline().startswith(b"The soup was ")
        stx.stdout.close()
        stx.stdin.write(BAD.encode() + b"\n")
        assert (stx.wait(60), stx.stderr.read()) == (141, b"")


def test_a_terminal_gets_a_prompt_with_colour_and_no_escapes_from_the_text(run, tmp_path):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    environment.pop("NO_COLOR", None)
    command = [STX, "transfer", run, "--to", "positive"]
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as stx:
        shown = b""
        for awaited, typed in [(b"> ", f"{BAD} [red]\u202e\n".encode()), (b"\\u202e", b"")]:
            while awaited not in shown:
                shown += os.read(ours, 4096)
            os.write(ours, typed)
        while not shown.endswith(b"> "):
            shown += os.read(ours, 4096)
        os.write(ours, b"\x04")
        assert stx.wait(60) == 0
    assert b"The soup was \x1b[1;32m" in shown and b". [red]\\u202e" in shown


def test_evaluate_writes_scores_outputs_and_the_report(trained, method, tmp_path, capsys):
    run = shutil.copytree(trained(method), tmp_path / "run")
    ran = call(evaluate, [f"--workdir={run}", "--limit=12", "--sample=4"], capsys)
    assert ran.status == 0 and all(name in ran.out for name in ("copy", "human", method))
    metrics = json.loads((run / "eval" / "metrics.json").read_text())
    ours, copy = metrics["systems"][method], metrics["systems"]["copy"]
    assert copy["accuracy"] < 10 < 80 < ours["accuracy"]
    assert 30 < ours["self_bleu"] < 100 and ours["diversity_4"] > 10 and ours["bleu"] > 30
    assert "Accuracy by strength, on 8 lines" in ran.out
    assert ("unranked_draws" in metrics) == (method == "onetomany")
    assert (run / "eval" / "pca.png").exists() == (method == "adaptive")
    outputs = (run / "eval" / "outputs.negative.txt").read_text().splitlines()
    sources = "\n".join(toy_corpus().test["negative"][:12]).encode()
    arguments = ["transfer", run, "--from", "negative", "--to", "positive"]
    assert outputs == call(main, arguments, capsys, sources).out.splitlines()
    assert (run / "eval" / "strength.png").exists() and (run / "eval" / "report.html").exists()


@pytest.mark.slow
def test_seeds_are_trained_evaluated_and_scored_together(tmp_path, capsys):
    write_folder(load_corpus("toy", ""), tmp_path / "data")
    brief = "--config.train.steps=2", "--seeds=0,3"
    assert call(train, tiny_arguments("editor", tmp_path / "runs", *brief), capsys).status == 0
    manifests = sorted(tmp_path.glob("runs/*/run.json"))
    seeds = {m.parent.name: json.loads(m.read_text())["config"]["seed"] for m in manifests}
    assert seeds == {"seed0": 0, "seed3": 3}
    score = ["score", f"--data={tmp_path}/data", f"--run=mine={tmp_path}/runs", "--json"]
    assert_refused(call(main, score, capsys), "seed0 has no test outputs")
    quick = f"--workdir={tmp_path}/runs", "-n1", "--sample=0", "--strength=0"
    assert call(main, ["evaluate", *quick], capsys).status == 0
    assert json.loads(call(main, score, capsys).out)["systems"]["mine"]["runs"] == 2
    one = f"--workdir={tmp_path}/runs/seed3", *quick[1:], "--config.rewrite.rank=False"
    assert "rewrite.rank=False" in call(main, ["evaluate", *one], capsys).out
    assert_refused(call(main, score, capsys), "Evaluate them alike")


@pytest.mark.slow
def test_raw_scores_keep_repeated_draws_and_lie_apart(trained, tmp_path, capsys):
    run = shutil.copytree(trained("onetomany"), tmp_path / "run")
    scored = ["score", "--data=toy", f"--run=mine={run}", "--raw", "--json"]
    assert_refused(call(main, scored, capsys), "--raw")

    arguments = [f"--workdir={run}", "--raw", "--sample=0", "--config.decode.codes=mean"]
    (stale := run / "eval/raw/pca.png").parent.mkdir(parents=True)
    stale.touch()
    assert call(evaluate, arguments, capsys).status == 0
    assert [path.name for path in (run / "eval").iterdir()] == ["raw"] and not stale.exists()
    scores = json.loads((run / "eval/raw/metrics.json").read_text())["systems"]["onetomany (raw)"]
    draws = (run / "eval/raw/rewrites.negative.tsv").read_text().splitlines()[0].split("\t")
    assert draws == draws[:1] * 5 and scores["diversity_4"] == pytest.approx(0, abs=1e-6)
    assert json.loads(call(main, scored, capsys).out)["systems"]["mine"]["bleu"] == scores["bleu"]
