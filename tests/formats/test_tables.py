import csv
import io
import json
import logging
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stx_jax.errors import UsageError
from stx_jax.evaluation.systems import read_rewrites
from stx_jax.formats.spreadsheets import guarded_tsv
from stx_jax.formats.table_writer import JsonLinesWriter, TableWriter
from stx_jax.formats.tables import open_table, prose_lines

cell = st.text(st.sampled_from('ab ,;\t"\né\u2028'), max_size=8)


def table(text, style_column="label"):
    return open_table(io.BytesIO(text.encode()), "text", "utf-8", style_column)


def rewritten(text, values, writer=TableWriter):
    source, out = table(text, None), io.StringIO()
    writer = writer(source, out.write, ["rewrite", "score"])
    for row in source.rows:
        writer.write(row, values)
    writer.close()
    return out.getvalue()


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(cell, cell), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([[], [["Reviews, 2024; all"], []], [["Text"]]]),
)
def test_any_cells_are_read_back(rows, delimiter, titles):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([*titles, [" Text", "LABEL "], *rows])
    source = table(out.getvalue())
    assert [(row.text, row.style) for row in source.rows] == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('label, text\n1, "a, b"\n', "a, b"),
        ('text\tlabel\n"Fine" he said\t1\n', '"Fine" he said'),
        ("text\nwell, yes\n", "well, yes"),
        ('text\n"Well", he said\n', '"Well", he said'),
        ("Text\nid,text\n1,a\n", "a"),
        ('{"Text": "a", "label": 1}\n', "a"),
        ('{"text": null}\n', ""),
        pytest.param("text,label\n" + "a" * 200_000 + ",1\n", "a" * 200_000, id="long"),
    ],
)
def test_the_text_is_found(text, expected):
    assert [row.text for row in table(text, None).rows] == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("A title\nbody;stars\na;1\n", "no column 'text'. Its columns are: 'body', 'stars'"),
        ('{"text": "a", "stars": 1}', "no column 'label'. Its columns are: 'text', 'stars'"),
        ("text,text,label\n", "2 columns called"),
        ('text,label\na,1\n"b,1\nc,1\n', "line 3: an unclosed quote"),
        ('text,label\n"b,1\n"c",1\n', "line 2: an unclosed quote"),
        ('text\tlabel\n"b\t1\n', "line 2: an unclosed quote"),
        ("text,label\ra,1\r", "CR alone"),
        ('{"text": "a", "label": 1}\n{"text": \n', "line 2: not a JSON object"),
        ('text,label,"id\na,1,2\n', "line 1: an unclosed quote"),
        ('[{"text": "a", "label": 1},\n{"text": }]', "line 2: not JSON"),
        ('[{"text": "a", "label": 1},\n"b"]', "line 2: not a JSON object"),
        pytest.param('[{"text": ' + "[" * 100_000, "nested too deeply", id="deep"),
        ('{"text": ["a"], "label": 1}', "holds a list"),
    ],
)
def test_bad_tables_are_refused(text, message):
    with pytest.raises(UsageError, match=message):
        list(table(text).rows)


def test_the_writer_keeps_every_row_and_cell():
    text = 'Title\ntext;score\n"a\nb";=1\n\nc;2\nd'
    assert rewritten(text, ["x", -0.5]) == (
        'Title\ntext;score;rewrite;score_2\n"a\nb";=1;x;-0.5\n\nc;2;x;-0.5\nd;;x;-0.5\n'
    )


@pytest.mark.parametrize("value", ["=1+1", "+1", "-a", "@a", " =1", "\t1", "\r=1"])
def test_added_cells_are_never_formulas(value):
    rows = list(csv.reader(io.StringIO(rewritten("text\na\n", [value, None]))))
    assert rows[1] == ["a", "'" + value, ""]


def test_json_lines_stay_json_lines():
    record = {"text": "é\ud800", "more": [1]}
    written = rewritten(json.dumps(record), ["=a", 0.5]).encode()
    assert json.loads(written) == record | {"rewrite": "=a", "score": 0.5}


@pytest.fixture
def warnings(monkeypatch):
    seen = []
    monkeypatch.setattr(logging.Logger, "warning", lambda _, text, *args: seen.append(text % args))
    return seen


@given(
    st.lists(st.lists(cell | st.sampled_from([" =1+1", "007", "a\r\nb"]), min_size=3, max_size=3)),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_all_but_the_added_cells_comes_back_as_it_was(rows, delimiter, quoting, end, mark):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, quoting=quoting, lineterminator=end)
    writer.writerows([["id", " text", "more"], *rows] if quoting else [["id", "text", "m"], *rows])
    text = mark + out.getvalue()
    written = rewritten(text, ["X", "Y"])
    assert written.count("X") == len(rows)
    for added in (["", "rewrite", "score"], ["", "X", "Y"]):
        written = written.replace(delimiter.join(added) + end, end)
    assert written == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("text, sum\na, =1+1\n", "text, sum,rewrite,score\na, =1+1,x,1\n"),
        ("text\nwell, yes\n\n", 'text,rewrite,score\n"well, yes",x,1\n,x,1\n'),
        (
            '\ufeff{"text":"\\u00e9","a":19.990000000000000001,"a":1e400}\r\n\n{}',
            '\ufeff{"text":"\\u00e9","a":19.990000000000000001,"a":1e400, "rewrite": "x", '
            '"score": 1}\r\n\n{"rewrite": "x", "score": 1}\n',
        ),
        (
            '[\n {\n  "text": 1.10\n } ,\n {"score": -0}\n]\n',
            '[\n {\n  "text": 1.10, "rewrite": "x", "score": 1\n } ,\n'
            ' {"score": -0, "rewrite": "x", "score_2": 1}\n]\n',
        ),
    ],
)
def test_spelling_and_spacing_are_kept(text, expected):
    assert rewritten(text, ["x", 1]) == expected


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("\ufeffid,text,id\n007,a\n\n", '"id": "007", "text": "a", "id_2": ""'),
        ('[\n {\n  "text": "a  b",\n  "n": 1e400\n }\n]', '"text": "a  b","n": 1e400'),
    ],
)
def test_any_table_can_be_written_as_json_lines(text, fields):
    expected = "{" + fields + ', "rewrite": "=x", "score": 1}\n'
    assert rewritten(text, ["=x", 1], JsonLinesWriter) == expected


@pytest.mark.parametrize("writer", [TableWriter, JsonLinesWriter])
def test_a_row_with_too_many_cells_is_named(writer):
    with pytest.raises(UsageError, match="line 3: 4 cells"):
        rewritten("id,text,label\n1,a,b\n2,the soup was bad, and cold,bad\n", ["x", 1], writer)


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("1,The soup was awful, and cold,\n", 2),
        ("1,The soup was awful, and cold,\n2,Fine.,\n", 2),
        ("1,Awful, and cold,\n2,Slow, and rude,\n3,Fine.,\n", 2),
        ("1,It cost 1,000,\n2,Fine.,\n", 2),
        ("1,Fine.,,\n2,Awful, and cold,,\n3,Fine.,,\n", 3),
        ("1,Fine.,\n" * 80 + "2,It cost 1,000,\n", 82),
    ],
)
def test_a_row_wider_than_its_neighbours_is_faulty_though_it_ends_empty(rows, line):
    with pytest.raises(UsageError, match=f"line {line}: . cells"):
        rewritten("id,text,note\n" + rows, ["x", 1])


@pytest.mark.parametrize("header", ["id,text", "id,text,"])
@pytest.mark.parametrize("count", [1, 80])
def test_a_separator_at_the_end_of_every_row_is_ordinary(header, count, warnings):
    written = rewritten(header + '\n1,"Bad, and cold",' * count, ["x", 1])
    rows = list(csv.DictReader(io.StringIO(written)))
    assert [(row["text"], row["rewrite"]) for row in rows] == [("Bad, and cold", "x")] * count
    assert not warnings


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        (
            '1,"so bad,bad\n2,ok,good\n3,it was 12",good\n',
            "2: a quoted cell runs on to line 4",
        ),
        ("1,a,b,\n2,c,,\n", None),
        ("1,a,b\n2,the soup\nwas bad,bad\n", "line 3: 2 cells under 3"),
        ('1,"Well, yes\nand, no",bad\n\n,,\n', None),
    ],
)
def test_rows_that_may_have_shifted_are_named(rows, warning, warnings):
    list(table("id,text,label\n" + rows).rows)
    assert [warning in seen for seen in warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("id,text\n", "1,a\n"),
        ("A title\n\ntext;id\n", "a;1\n"),
        ("text\n", "a\n"),
        ("", '{"text": "a"}\n'),
    ],
)
def test_a_row_is_given_while_the_pipe_is_open(head, row):
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, False)  # waiting for more would look like the end of the input
    with os.fdopen(read_end, "rb") as source, os.fdopen(write_end, "wb", buffering=0) as sink:
        sink.write((head + row).encode())
        rows = open_table(source, "text").rows
        for _ in range(3):
            assert next(rows).text == "a"
            sink.write(row.encode())


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.jsonl", "a.json", "a.parquet"])
def test_a_table_is_not_read_as_prose(name):
    with pytest.raises(UsageError, match="`table`"):
        prose_lines(name)


@pytest.mark.parametrize(
    ("first", "doubted"),
    [("id,review text", True), ('{"text": 1}', True), ("Well, no", False), ("[sic] no", False)],
)
def test_a_table_with_no_telling_name_is_doubted(first, doubted, warnings):
    assert list(prose_lines(io.BytesIO(f"{first}\nmore".encode()))) == [first, "more"]
    assert ["like a table" in seen for seen in warnings] == [True] * doubted


@given(st.lists(st.lists(st.text("a '\"=-@+", min_size=1, max_size=4), min_size=1), min_size=1))
def test_rewrites_are_no_formulas_and_are_read_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "rewrites.a.tsv"
    path.write_text(guarded_tsv(rows))
    opened = list(csv.reader(io.StringIO(path.read_text()), delimiter="\t"))
    assert list(map(len, opened)) == list(map(len, rows))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in opened for cell in row)
    assert read_rewrites(path, ["the source"] * len(rows)) == rows


def test_a_later_row_that_has_an_added_name_keeps_it_and_is_named(caplog):
    out = rewritten('{"text": "a"}\n{"text": "b", "score": 7}\n', ["x", 1])
    assert json.loads(out.splitlines()[1]) == {
        "text": "b",
        "score": 7,
        "rewrite": "x",
        "score_2": 1,
    }
    assert "Line 2 has its own 'score'" in caplog.text
