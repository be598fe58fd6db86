import collections
import dataclasses
from pathlib import Path

import pytest

from stx_jax.corpora.layouts import read_folder, write_folder
from stx_jax.corpora.pairing import read_outputs
from stx_jax.corpora.toy import toy_corpus
from stx_jax.errors import UsageError

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_a_written_folder_reads_back_equal(tmp_path):
    for styles in [("negative", "neutral", "positive"), ("negative", "positive")]:
        corpus = toy_corpus(30, styles=styles)
        write_folder(corpus, tmp_path)
        assert read_folder(tmp_path) == corpus
        assert (tmp_path / "reference.neutral.positive.1.txt").exists() == (len(styles) == 3)


def test_blank_lines_leave_training_but_not_the_test(tmp_path):
    files = {f"{s}.{style}.txt": "x\n\ny\n" for s in ("train", "dev", "test") for style in "ab"}
    skipped = collections.Counter()
    corpus = read_folder(write(tmp_path, files), skipped=skipped)
    assert corpus.train["a"] == corpus.dev["b"] == ["x", "y"]
    assert corpus.test["a"] == ["x", "", "y"]
    assert skipped == {"blank": 4}


def test_missing_splits_are_held_out(tmp_path):
    files = {f"train.{s}.txt": "".join(f"{s} {i}\n" for i in range(100)) for s in "ab"}
    corpus = read_folder(write(tmp_path, files))
    assert [len(split["a"]) for split in (corpus.train, corpus.dev, corpus.test)] == [90, 5, 5]
    corpus = read_folder(write(tmp_path, {"test.a.txt": "mine\n", "test.b.txt": "yours\n"}))
    assert [len(split["a"]) for split in (corpus.train, corpus.dev, corpus.test)] == [95, 5, 1]


def test_only_parallel_test_files_become_references(tmp_path):
    corpus = toy_corpus(500)
    source, rewrites = corpus.test["negative"], corpus.references["negative", "positive"][0]
    for other, parallel in [(rewrites, True), (corpus.test["positive"], False), (source, False)]:
        test = {"negative": source, "positive": other}
        write_folder(dataclasses.replace(corpus, test=test, references={}), tmp_path)
        expected = {("negative", "positive"): [other], ("positive", "negative"): [source]}
        assert read_folder(tmp_path).references == (expected if parallel else {})


def test_li_references_are_joined_on_the_source(tmp_path):
    files = {"sentiment.test.0": "bad . \nsad . \n", "sentiment.test.1": "good .\n"}
    write(tmp_path, files | {"reference.0": "sad .\tGlad.\nbad .\tGood!\n"})
    with pytest.raises(UsageError, match=r"lacks sentiment\.train\.0"):
        read_folder(tmp_path)
    write(tmp_path, {"sentiment.train.0": "awful .\n", "sentiment.train.1": "great .\n"})
    assert read_folder(tmp_path).references == {("negative", "positive"): [["Good!", "Glad."]]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": "x"}, "holds no corpus"),
        ({"train.a.txt": "x", "train.b.txt": "\n"}, r"train\.b\.txt is empty"),
        ({"train.a.txt": "x", "train.b.txt": "y", "dev.a.txt": "z"}, r"lacks dev\.b\.txt"),
        ({"train.a.txt": "x", "train.b.txt": "y", "reference.c.0.txt": "z"}, "no direction"),
    ],
)
def test_bad_folders_are_refused(tmp_path, files, message):
    with pytest.raises(UsageError, match=message):
        read_folder(write(tmp_path, files))


@pytest.mark.parametrize(
    ("text", "outputs"),
    [
        ("x\n\nz\tz", ["x", "", "z\tz"]),
        ("x\ny\n\n\n", ["x", "y", ""]),
        ("b\ty\t0\na\tx\t0\na\t\t0\n", ["x", "y", ""]),
    ],
)
def test_outputs_line_up_with_their_sources(tmp_path, text, outputs):
    assert read_outputs(write(tmp_path, {"out": text}) / "out", ["a", "b", "a"]) == outputs


def test_outputs_for_other_sentences_are_refused(tmp_path):
    path = write(tmp_path, {"out": "a\tx\t0\nc\tz\t0\n"}) / "out"
    with pytest.raises(UsageError, match="2 lines for 3"):
        read_outputs(path, ["a", "b", "c"])
    with pytest.raises(UsageError, match="no rewrite of test line 2"):
        read_outputs(path, ["a", "b"])


@needs_shared
def test_the_published_captions():
    folder = SHARED / "li2018" / "imagecaption"
    corpus = read_folder(folder)
    assert [len(corpus.train[style]) for style in ("humorous", "romantic")] == [6000, 6000]
    first = (folder / "reference.0").read_text().split("\t")[1]
    assert corpus.references["humorous", "romantic"][0][0] == first


@needs_shared
def test_the_bible_folder_is_parallel():
    corpus = read_folder(SHARED / "bible")
    assert corpus.references["kjv", "bbe"] == [corpus.test["bbe"]]
