import pytest

from stx_jax.corpora.own_text import Source, gather
from stx_jax.corpora.splits import check_trainable
from stx_jax.errors import UsageError


def files(folder, **texts):
    for style, text in texts.items():
        (folder / style).write_text(text, encoding="utf-8")
    return {style: folder / style for style in texts}


def from_table(folder, text, **options):
    path = files(folder, table=text)["table"]
    return gather(Source(table=path, text_column="text", style_column="stars", **options))


def sentences(corpus, style):
    return sorted(corpus.train[style] + corpus.dev[style] + corpus.test[style])


def test_paragraphs_are_split_and_skipped_lines_counted(tmp_path):
    styles = files(
        tmp_path, a=f"\x1b[32mIt is cold.\0  We\u2028left.\n\n***\n{'a' * 1001}\n", b="好。坏。"
    )
    corpus, skipped = gather(Source(styles))
    assert sentences(corpus, "a") == ["It is cold.", "We left."]
    assert sentences(corpus, "b") == ["坏。", "好。"]
    assert skipped == {"blank": 1, "no words": 1, "sentence over 1,000 characters": 1}


def test_aligned_lines_stay_whole_and_become_references(tmp_path):
    old = "\n" + "".join(f"Lo. Thou hast {i}.\n" for i in range(60))
    new = "Alone.\n" + "".join(f"Look. You have {i}.\n" for i in range(60)) + "\n"
    corpus, skipped = gather(Source(files(tmp_path, old=old, new=new), aligned=True))
    check_trainable(corpus)
    expected = [line.replace("Lo. Thou hast", "Look. You have") for line in corpus.test["old"]]
    assert len(expected) == 3
    assert corpus.references["old", "new"] == [expected]
    assert skipped == {"blank": 1}


def test_ratings_are_mapped_to_styles(tmp_path):
    text = "text,stars\nBad.,1\nPoor., 2.0\nSo so.,3\nGood.,5\nWhat?,\n,\nOh, my,5\nText,Stars\n"
    corpus, skipped = from_table(tmp_path, text, labels={"bad": ["1", "2"], "good": ["4", "5"]})
    assert corpus.train == {"bad": ["Bad.", "Poor."], "good": ["Good."]}
    reasons = ["label given to no style", "no label", "blank", "more cells than the header"]
    assert skipped == dict.fromkeys([*reasons, "repeated header"], 1)


def test_labels_become_names_fit_for_files(tmp_path):
    corpus, _ = from_table(tmp_path, "text,stars\na,Formal\nb, FORMAL. \nc,../x\n")
    assert corpus.train == {"___x": ["c"], "formal": ["a", "b"]}


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ("", None, "no row with both"),
        ("".join(f"a,{i}\n" for i in range(65)), None, "over 64 labels"),
        ("a,x/y\nb,x.y\n", None, "both be the style"),
        ("a,1\n", {"bad": ["1"], "good": ["5"]}, "gives to 'good'. Its labels are: '1'"),
        ("a,1\n", {"bad": ["1"], "good": ["1"]}, "given to both"),
    ],
)
def test_bad_labels_are_refused(tmp_path, rows, labels, message):
    with pytest.raises(UsageError, match=message):
        from_table(tmp_path, "text,stars\n" + rows, labels=labels)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (Source(), "exactly one way"),
        (Source(table="t", data="d"), "exactly one way"),
        (Source(table="t"), "`text_column` and `style_column`"),
        (Source(table="t", aligned=True), "parallel files"),
        (Source({"a": "a"}, labels={"a": ["1"]}), "need `table`"),
        (Source({"../a": "a", "b": "b"}), "cannot be part of a file name"),
        (Source({"a": "a", "A": "b"}), "only in letter case"),
    ],
)
def test_bad_options_are_refused(source, message):
    with pytest.raises(UsageError, match=message):
        gather(source)


def test_bad_files_are_refused(tmp_path):
    with pytest.raises(UsageError, match=r"a has 2, .*b has 1"):
        gather(Source(files(tmp_path, a="x\ny\n", b="z\n"), aligned=True))
    with pytest.raises(UsageError, match="b is empty"):
        gather(Source(files(tmp_path, a="x\n", b="\n")))
    with pytest.raises(UsageError, match="line 2: 1,000,001 characters"):
        gather(Source(files(tmp_path, a="x\n" + "y" * 1_000_001, b="z")))
