import json
import re
import shlex
from email.message import EmailMessage

import linting
import pytest
import yaml

import stx_jax
from stx_jax.cli.main import main
from stx_jax.text.edits import Edit, apply_edits
from tests.support import ROOT, assert_refused, call

PAGE = """\
# Why u should read this page

The office opens at nine. **Thx** for the `-v` flag that u
sent in. It closes at five.

- lol
- That was a long day lol.

```
I miss u in this code.
```
"""
DOCUMENTS = {
    "markdown": PAGE
    + "\n> It is fine. *Thx for that.* I [owe u](u.md).\n\n| a |\n|-|\n| I see u. |\n",
    "html": "<h2>Why u should read</h2><p>It is fine. <b>Thx</b> &amp; I owe <i>u</i>.<p>I see u.",
    "email": "Subject: u\r\n\r\nHi Ann,\r\n\r\nIt is fine. I owe u\r\none.\r\n\r\n> I see u.\r\n",
}


@pytest.fixture
def lint(scripted, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *more):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        return call(main, ["lint", scripted, "--style", "formal", *more, *files], capsys)

    return run


def test_findings_have_places_and_only_they_are_rewritten(lint, asked, tmp_path):
    ran = lint({"a.md": PAGE, "b.txt": "\ufeffI owe u one.\r\n\r\nCafé is open. I see u.\r\n"})
    assert ran.status == 1
    assert ran.out.splitlines() == [
        'a.md:3:29: Not formal: "Thx for the -v flag that u sent in." '
        'Try: "Many thanks for the -v flag that you sent in."',
        'a.md:7:3: Not formal: "That was a long day lol." No suggestion.',
        'b.txt:1:1: Not formal: "I owe u one." Try: "I owe you one."',
        'b.txt:3:15: Not formal: "I see u." Try: "I see you."',
    ]
    assert set(asked) == set(re.findall('formal: "(.*?)"', ran.out))
    assert (tmp_path / "a.md").read_text() == PAGE


def test_a_clean_file_passes_and_the_threshold_decides(lint, asked):
    files = {"a.txt": "Why u are here\n=====\nThat is okay with me.\n", "empty.md": ""}
    assert lint(files)[:2] == (0, "")
    assert not asked
    assert lint(files, "--threshold=0.4").out.startswith("a.txt:3:1:")


def test_json_lines_give_spans_in_each_markup(lint):
    files = {"a.html": DOCUMENTS["html"], "a.eml": DOCUMENTS["email"]}
    rows = list(map(json.loads, lint(files, "--format=jsonl").out.splitlines()))
    assert [files[row["file"]][row["start"] : row["end"]] for row in rows] == [
        "Thx</b> &amp; I owe <i>u</i>.",
        "I see u.",
        "I owe u\r\none.",
    ]
    assert [rows[2][key] for key in ("line", "column", "end_line", "end_column")] == [5, 13, 6, 5]
    assert rows[2]["suggestion"] == "I owe you one."


def test_text_stays_text_in_annotations_and_terminals(lint):
    files = {"a,b:\n%.txt": "I owe u 100%0A::error::x \x1b[2J for it\u202e now lol"}
    (line,) = lint(files, "--format=github").out.splitlines()
    assert line.startswith("::warning file=a%2Cb%3A%0A%25.txt,line=1,col=1,endColumn=")
    assert "100%250A::error::x \\x1b[2J" in line
    (line,) = lint(files).out.splitlines()
    assert line.isprintable()


def test_mistakes_exit_with_2_before_any_finding(lint, tmp_path):
    files = {"a.md": PAGE}
    (tmp_path / "latin.txt").write_bytes(b"caf\xe9")
    assert_refused(lint(files, "--style=formol"), "Did you mean")
    assert_refused(lint(files, "--threshold=nan"), "--threshold must be")
    assert_refused(lint(files, "absent.md"), "no file absent.md")
    assert_refused(lint(files, "latin.txt"), "latin.txt, line 1")
    assert_refused(lint({"deep.html": "<div>" * 600}), "deep.html", "nested")


def test_the_hook_is_a_command_that_runs(scripted, tmp_path, capsys, monkeypatch):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    monkeypatch.chdir(tmp_path)
    scripted.rename(hook["args"][0])  # a folder wins over a ready-made model
    (tmp_path / "a.md").write_text(PAGE)
    assert re.search(hook["files"], "a.md")
    assert call(main, [*shlex.split(hook["entry"])[1:], *hook["args"], "a.md"], capsys).status == 1


def assert_sentences_make_the_rewrite(result):
    best = result.rewrites[0]
    assert best.text != result.source
    edits = [Edit(each.start, each.end, each.text) for each in best.sentences]
    assert apply_edits(result.source, edits) == best.text


@pytest.mark.parametrize("markup", DOCUMENTS)
def test_a_documents_sentences_make_its_rewrite(scripted, markup):
    (result,) = stx_jax.load(scripted).transfer(DOCUMENTS[markup], "formal", markup=markup)
    assert_sentences_make_the_rewrite(result)
    became = {result.source[s.start : s.end]: s.text for s in result.rewrites[0].sentences}
    assert became["It is fine."] == "It is fine."
    assert markup == "email" or became["I see u."] == "I see you."


def test_a_word_added_outside_markup_belongs_to_its_sentence(scripted):
    text = "It is fine. **soup** is for u."
    (result,) = stx_jax.load(scripted).transfer(text, "formal", markup="markdown")
    assert "hot **soup**" in result.rewrites[0].text
    assert_sentences_make_the_rewrite(result)


def test_an_encoded_body_is_one_span(scripted):
    mail, model = EmailMessage(), stx_jax.load(scripted)
    mail.set_content("It is fine. I owe u one. I see u.\n", cte="base64")
    (result,) = model.transfer(text := mail.as_string(), "formal", markup="email")
    assert_sentences_make_the_rewrite(result)
    assert len(result.rewrites[0].sentences) == 1
    found = [(each.sentence, each.start) for each in model.lint(text, "formal", markup="email")]
    assert found == [(each, text.index("\n\n") + 2) for each in ("I owe u one.", "I see u.")]


def test_the_benchmark_counts_found_and_false(scripted):
    page = "# Rules\n\nIt is open. We thank u all. It is shut.\n\n- It is here.\n- It is there.\n"
    text, added = linting.mixed(page, ["i owe u one", "That is so rad."], 0)
    found = linting.measure(stx_jax.load(scripted), text, added, "formal", 0.1)
    assert (found["missed"], found["false"]) == (["That is so rad."], ["We thank u all."])
    assert (found["percent_found"], found["percent_false"]) == (50, 20)
