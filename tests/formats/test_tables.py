import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stx_jax.errors import UsageError
from stx_jax.formats.table_writer import TableWriter
from stx_jax.formats.tables import open_table

cell = st.text(st.sampled_from('ab ,;\t"\né\u2028'), max_size=8)


def table(text, style_column="label"):
    return open_table(io.BytesIO(text.encode()), "text", "utf-8", style_column)


def rewritten(text, values):
    source, out = table(text, None), io.StringIO()
    writer = TableWriter(source, out, ["rewrite", "score"])
    for row in source.rows:
        writer.write(row, values)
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
    assert source.title_rows == titles


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('label, text\n1, "a, b"\n', "a, b"),
        ('text\tlabel\n"Fine" he said\t1\n', '"Fine" he said'),
        ("text\nwell, yes\n", "well, yes"),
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
        ('{"text": ["a"], "label": 1}', "holds a list"),
    ],
)
def test_bad_tables_are_refused(text, message):
    with pytest.raises(UsageError, match=message):
        list(table(text).rows)


def test_the_writer_keeps_every_row_and_cell():
    text = 'Title\ntext;score\n"a\nb";=1\n\nc;2;extra\n'
    assert rewritten(text, ["x", -0.5]) == (
        'Title\ntext;score;rewrite;score_2\n"a\nb";=1;x;-0.5\n;;x;-0.5\nc;2;x;-0.5;extra\n'
    )


@pytest.mark.parametrize("value", ["=1+1", "+1", "-a", "@a", " =1", "\t1", "\r=1"])
def test_added_cells_are_never_formulas(value):
    rows = list(csv.reader(io.StringIO(rewritten("text\na\n", [value, None]))))
    assert rows[1] == ["a", "'" + value, ""]


def test_json_lines_stay_json_lines():
    record = {"text": "é\ud800", "more": [1]}
    written = rewritten(json.dumps(record), ["=a", 0.5]).encode()
    assert json.loads(written) == record | {"rewrite": "=a", "score": 0.5}
