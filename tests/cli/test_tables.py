import datetime
import decimal
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stx_jax import Model, Result, Rewrite
from stx_jax.api.evaluate import _write_outputs
from stx_jax.cli.main import main
from stx_jax.corpora.toy import toy_corpus
from stx_jax.formats import parquet
from tests.support import assert_refused, call

BAD = "The soup was terrible."


@pytest.fixture
def transfer(trained):
    return ["transfer", trained("editor"), "--to", "positive"]


def test_a_table_given_as_prose_is_refused(transfer, tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text(f"id,text\n1,{BAD}\n")
    styles = ["--style", f"a={path}", "--style", f"b={path}"]
    for arguments in (
        [*transfer, path],
        ["classify", transfer[1], path],
        ["check", *styles],
        ["check", *styles, "--aligned"],
    ):
        assert_refused(call(main, arguments, capsys), "a.csv", "--table")


def test_a_row_with_too_many_cells_is_named(transfer, tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text(f"id,text,label\n1,{BAD},bad\n2,bad, and cold,bad\n")
    table = ["--table", path, "--text-column", "text"]
    ran = call(main, [*transfer, *table], capsys)
    assert (ran.status, ran.out.count("\n")) == (2, 2) and "line 3: 4 cells" in ran.err
    assert "line 3: 4 cells" in call(main, ["check", *table, "--style-column=label"], capsys).err


def test_a_table_as_json_lines(transfer, capsys):
    arguments = [*transfer, "--table", "-", "--text-column", "text", "--format", "jsonl"]
    row = json.loads(call(main, arguments, capsys, f"id,text\n07,{BAD}\n".encode()).out)
    assert (row["id"], row["text"], row["status"]) == ("07", BAD, "ok")
    assert row["rewrite"] == row["rewrites"][0]["text"] != BAD and row["rewrites"][0]["edits"]


def test_a_critic_adds_its_columns(transfer, capsys, monkeypatch):
    rewrites = (Rewrite("a", 0.9, (), 0.123456, ("x", "y")), Rewrite("b", 0.8, (), 0.0))
    monkeypatch.setattr(Model, "has_critic", True)
    monkeypatch.setattr(
        Model, "transfer", lambda _, ts, **__: [Result(t, rewrites, "ok") for t in ts]
    )
    ran = call(main, [*transfer, "--table=-", "--text-column=text", "-n2"], capsys, b"text\nc\n")
    assert ran.out.splitlines() == [
        "text,rewrite,status,style_score,confidence,flags,"
        "rewrite_2,style_score_2,confidence_2,flags_2",
        "c,a,ok,0.9,0.1235,x; y,b,0.8,0.0,",
    ]


def test_classify_adds_columns(trained, capsys):
    arguments = ["classify", trained("editor"), "--table", "-", "--text-column", "text"]
    ran = call(main, arguments, capsys, f"\ufeffid;text\r\n1;{BAD}\r\n".encode())
    assert ran.out.startswith(f"\ufeffid;text;style;probability\r\n1;{BAD};negative;")


def test_parquet_keeps_its_columns_and_types(transfer, tmp_path, capsysbinary, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 2)
    source = pa.table(
        {
            "Text": pa.array([BAD, None, "=1+1"]).dictionary_encode(),
            "price": [decimal.Decimal("19.990000000000000001")] * 3,
            "day": [datetime.date(2024, 1, 2)] * 3,
            "tags": [["a"], [], None],
        },
        metadata={"made": "here"},
    )
    pq.write_table(source, path := tmp_path / "a.parquet")
    arguments = [*transfer, "--table", path, "--text-column", "text"]
    written = pq.read_table(io.BytesIO(call(main, arguments, capsysbinary).out))
    kept, source = written.select(source.column_names), pq.read_table(path)
    assert kept.to_pylist() == source.to_pylist() and kept.schema.equals(source.schema, True)
    assert written["status"].to_pylist() == ["ok", "empty", "unchanged"]
    assert written["rewrite"].to_pylist()[1:] == ["", "=1+1"]
    lines = call(main, [*arguments, "--format=jsonl"], capsysbinary).out.splitlines()
    assert json.loads(lines[0])["price"] == "19.990000000000000001"
    path.write_bytes(path.read_bytes()[:-20])
    ran = call(main, arguments, capsysbinary)
    assert ran.status == 2 and b"a.parquet as Parquet" in ran.err


def test_parquet_from_spark_keeps_its_times_and_shows_the_new_columns(
    transfer, tmp_path, capsysbinary
):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    times = [datetime.datetime(9999, 12, 31, 23, 59, 59, 999999), datetime.datetime(1, 1, 1), None]
    source = pa.table({"text": [BAD] * 3, "until": times, "log": [[time] for time in times]})
    fields = [{"name": name} for name in source.column_names]
    path = tmp_path / "a.parquet"
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    with pq.ParquetWriter(path, source.schema, **options) as writer:
        writer.write(source)
        writer.add_key_value_metadata({key: json.dumps({"type": "struct", "fields": fields})})
    ran = call(main, [*transfer, "--table", path, "--text-column", "text"], capsysbinary)
    written = pq.ParquetFile(io.BytesIO(ran.out))
    assert written.read(source.column_names).to_pylist() == source.to_pylist()
    assert written.schema_arrow.field("until").type == pa.timestamp("us")
    declared = json.loads(written.metadata.metadata[key])["fields"]
    assert [field["name"] for field in declared] == written.schema_arrow.names
    assert declared[-1] == {
        "name": "style_score",
        "type": "double",
        "nullable": True,
        "metadata": {},
    }


def test_a_glossary_has_an_encoding_of_its_own(transfer, tmp_path, capsys):
    (path := tmp_path / "terms.csv").write_bytes("café,bistró\n".encode("cp1252"))
    arguments, line = [*transfer, "--glossary", path], "The café was déjà vu.\n".encode()
    assert_refused(call(main, arguments, capsys, line), "--glossary-encoding windows-1252")
    ran = call(main, [*arguments, "--glossary-encoding=windows-1252"], capsys, line)
    assert "bistró" in ran.out and "déjà" in ran.out


def test_evaluation_writes_no_formula(tmp_path):
    _write_outputs(tmp_path, toy_corpus(), ("negative", "positive"), [["= a", "- b"]])
    assert (tmp_path / "rewrites.negative.tsv").read_text() == "'= a\t'- b\n"
