import csv
import io
import json

import pytest
from rich.console import Console

from stx_jax.cli import score
from stx_jax.errors import UsageError
from stx_jax.evaluation import systems
from stx_jax.evaluation.tables import files, terminal


@pytest.fixture
def run(command, review_folder):
    return lambda *arguments: command(score, "--data", review_folder, *arguments)


@pytest.fixture
def pattern(review_folder):
    return f"{review_folder}/reference.{{style}}.0.txt"


def test_json_is_the_python_result(run, review_folder, pattern):
    table = json.loads(run("--system", f"mine={pattern}", "--json"))
    assert table == systems.score(review_folder, {"mine": pattern})
    assert table["systems"]["mine"]["bleu"] == 100
    assert "tok:none" in table["signature"]


def test_one_direction_with_several_rewrites(run, reviews, tmp_path):
    sources, (rewrites, _) = reviews.test["negative"], reviews.references["negative", "positive"]
    lines = [f"{a}\t{b}\t{b}\n" for a, b in zip(sources, rewrites, strict=True)]
    (tmp_path / "to_positive").write_text("".join(lines))
    output = run("--system", f"n={tmp_path}/to_{{target}}", "--to", "positive", "--json")
    scores = json.loads(output)["systems"]["n"]
    assert list(scores["directions"]) == ["negative->positive"]
    assert (scores["self_bleu"], scores["share_on_style"]) == (100, pytest.approx(200 / 3))


def test_li_form_with_numbered_styles(run, reviews, tmp_path):
    for label, direction in enumerate(reviews.directions):
        pairs = zip(reviews.test[direction[0]], reviews.references[direction][0], strict=True)
        lines = [f"{source}\t{output}\t{label}\n" for source, output in pairs]
        (tmp_path / f"li.{label}").write_text("".join(reversed(lines)))
    scores = json.loads(run("--system", f"li={tmp_path}/li.{{style}}", "--json"))["systems"]["li"]
    assert scores["bleu"] == 100
    assert "diversity_4" not in scores


def test_a_short_file_is_refused_with_both_counts(run, tmp_path):
    (tmp_path / "short").write_text("fine .\n" * 59)
    with pytest.raises(UsageError, match=r"59 lines for 60"):
        run("--system", f"a={tmp_path}/short", "--from", "negative")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--system", "nameless"], "NAME=PATTERN"),
        (["--system", "a=one.txt"], r"Put \{style\}"),
        (["--system", "a=absent.{style}.txt"], "absent.negative.txt"),
        (["--to", "postive"], "Did you mean 'positive'"),
        (["--from", "positive", "--to", "positive"], "two different"),
        (["--compare", "mine", "theirs"], "Unknown system 'theirs'"),
    ],
)
def test_mistakes(run, pattern, arguments, message):
    with pytest.raises(UsageError, match=message):
        run("--system", f"mine={pattern}", *arguments)


def test_seeds_and_directions_in_csv(run, pattern, review_folder):
    seeds = ["--system", f"a={pattern}", "--system", f"a={review_folder}/test.{{style}}.txt"]
    rows = list(csv.DictReader(io.StringIO(run(*seeds, "--format", "csv", "--directions"))))
    assert len(rows) == 9
    assert (rows[6]["accuracy"], rows[6]["accuracy_deviation"]) == ("50.00", "70.71")
    assert rows[7]["direction"] == "negative → positive"
    assert "50.0 ± 70.7" in run(*seeds)


def test_names_stay_text(scorer, right):
    name = "=[red]<b>a_b|$5% \\input{x}\x1b\n"
    table = scorer.table({name: right}, [(name, "copy")])
    assert list(csv.reader(io.StringIO(files.to_csv(table))))[3][0].startswith("'=[red]<b>")
    latex = r"={[}red{]}\textless{}b\textgreater{}a\_b\textbar{}\$5\% \textbackslash{}input\{x\}"
    assert files.to_latex(table).count(latex) == 2
    assert files.to_markdown(table).count(r"=\[red\]\<b\>a_b\|\$5% \\input{x}") == 2
    console = Console(file=io.StringIO())
    terminal.print_table(table, console=console)
    assert console.file.getvalue().count(name[:-2]) == 2
    assert "\x1b" not in console.file.getvalue()


def test_a_narrow_terminal_cuts_no_number(scorer, right):
    table = scorer.table({"mine": right})
    console = Console(file=io.StringIO(), width=50, force_terminal=True, color_system=None)
    terminal.print_table(table, console=console)
    text = console.file.getvalue()
    assert max(len(line) for line in text.partition("Ranges")[0].splitlines()) <= 50
    for low, high in table["systems"]["mine"]["intervals"].values():
        assert f"{low:.1f}–{high:.1f}" in text
