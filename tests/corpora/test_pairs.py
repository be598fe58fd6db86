import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stx_jax.corpora.own_text import Source, gather
from stx_jax.errors import UsageError

ROWS = [(f"send it, order {n} item{n}", f"Please send order {n} item{n}.") for n in range(60)]


def pairs_of(corpus):
    return {
        (corpus.train[a][i], corpus.train[b][j])
        for (a, b), places in corpus.pairs.items()
        for i, j in places
    }


def write(path, header="curt,polite", rows=ROWS):
    path.write_text("\n".join([header, *(",".join(f'"{cell}"' for cell in row) for row in rows)]))
    return path


def test_every_format_gives_the_same_pairs(tmp_path):
    records = [{"curt": curt, "polite": polite} for curt, polite in ROWS]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    lines = ["\ufeffpolite;curt;", *(f"{polite};{curt};" for curt, polite in ROWS), ";;"]
    (tmp_path / "excel.csv").write_bytes("\r\n".join(lines).encode())
    corpus = gather(Source(pairs=write(tmp_path / "a.csv"))).corpus
    assert len(pairs_of(corpus)) == 54 and pairs_of(corpus) < set(ROWS)
    for name in ("a.jsonl", "a.parquet", "excel.csv"):
        assert gather(Source(pairs=tmp_path / name)).corpus == corpus


def test_pairs_stand_beside_unpaired_text(tmp_path):
    files = {style: tmp_path / f"{style}.txt" for style in ("curt", "polite")}
    for style, file in files.items():
        file.write_text("".join(f"A {style} line number {n}.\n" for n in range(50)))
    rows = [(n, *row) for n, row in enumerate([*ROWS[:5], ("only one side", "")])]
    corpus, skipped = gather(Source(files, pairs=write(tmp_path / "a.csv", "id,Curt,POLITE", rows)))
    assert pairs_of(corpus) == set(ROWS[:5]) and len(corpus.train["curt"]) == 46 + 5
    assert skipped == {"pair with an empty side": 1}
    with pytest.raises(UsageError, match="names two of the styles curt, polite"):
        gather(Source(files, pairs=write(tmp_path / "a.csv", "curt,kind")))


def test_a_folders_parallel_lines_are_pairs_despite_blanks_and_held_out_lines(tmp_path):
    for column, style in enumerate(("curt", "polite")):
        lines = [row[column] for row in ROWS]
        lines[3 + column] = ""
        (tmp_path / f"train.{style}.txt").write_text("\n".join(lines))
    pairs = pairs_of(gather(Source(data=tmp_path)).corpus)
    assert len(pairs) > 45 and pairs < set(ROWS)


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("curt,polite", [], "no pair"),
        ("curt,polite", [("one side", "")], "no pair"),
        ("curt,polite", [("same", "same")] * 30, "same text on both sides"),
        ("curt,polite", [*ROWS, ("a", "b", "c")], "line 62: 3 cells"),
        ("id,curt,polite", [("1", "a", "b")], "needs two columns"),
        ("Send it.,Please send it.", ROWS, "with a header row"),
    ],
)
def test_unfit_pairs_are_refused(tmp_path, header, rows, cause):
    with pytest.raises(UsageError, match=cause):
        gather(Source(pairs=write(tmp_path / "a.csv", header, rows)))


def test_json_keys_match_in_any_case_and_a_separator_may_end_each_row(tmp_path):
    keys = [("curt", "polite"), ("Curt", " POLITE")]
    lines = [json.dumps(dict(zip(keys[n % 2], row, strict=True))) for n, row in enumerate(ROWS)]
    (tmp_path / "a.jsonl").write_text("\n" + "\n".join(lines))
    corpus = gather(Source(pairs=write(tmp_path / "a.csv"))).corpus
    assert gather(Source(pairs=tmp_path / "a.jsonl")).corpus == corpus
    assert (
        gather(Source(pairs=write(tmp_path / "b.csv", rows=[(*r, "") for r in ROWS]))).corpus
        == corpus
    )


LONG = [(f"Fix {n}a {n}b {n}c now.", f"Please fix {n}a {n}b {n}c soon.") for n in range(24)]
CURT, POLITE = zip(*LONG, strict=True)


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize(
    ("polite", "parts"), [(POLITE, LONG), (POLITE[1:], []), (POLITE[::-1], []), (["so " * 130], [])]
)
def test_a_long_pair_is_split_or_else_skipped_and_named(tmp_path, caplog, aligned, polite, parts):
    rows = [(" ".join(CURT), " ".join(polite)), *ROWS]
    source = Source(pairs=write(tmp_path / "a.csv", rows=rows))
    if aligned:
        files = {style: tmp_path / f"{style}.txt" for style in ("curt", "polite")}
        for file, lines in zip(files.values(), zip(*rows, strict=True), strict=True):
            file.write_text("\n".join(lines))
        source = Source(files, aligned=True)
    corpus, skipped = gather(source)
    splits = (corpus.train, corpus.dev, corpus.test)
    found = {pair for split in splits for pair in zip(split["curt"], split["polite"], strict=True)}
    assert found == {*ROWS, *parts}
    assert skipped == ({} if parts else {"pair that is too long": 1})
    assert (f"line {2 - aligned}: skipped" in caplog.text) == (not parts)
