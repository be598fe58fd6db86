"""What the page asks of the service: sentences, several models, tables and pairs."""

import json
import threading
from collections import Counter

import pytest

from stx_jax import ready
from stx_jax.cli.main import main
from stx_jax.corpora.pairs import read_pairs
from stx_jax.errors import UsageError
from stx_jax.serve import catalogue, server
from stx_jax.serve.catalogue import Offer
from tests.serve.scripted import STYLES, Scripted, scripted_model


def test_sentence_by_sentence_is_the_whole_message(served, scripted):
    text = "Dear Ann,\n😀 thx  for\u200b the notes. It is ready. That is cool.\n- see u at noon"
    spans = served.post("/v1/split", json={"text": text}).json()["sentences"]
    Scripted.seen.clear()
    (whole,) = scripted.transfer(text, "formal")
    asked, sentences = Scripted.seen[:], whole.rewrites[0].sentences
    assert spans == [[s.start, s.end] for s in sentences] and len(spans) == 4
    Scripted.seen.clear()
    texts, found = ["", *(text[a:b] for a, b in spans), ""], []
    for before, one, after in zip(texts, texts[1:], texts[2:], strict=False):
        body = {"texts": one, "to": "formal", "before": before, "after": after}
        found += served.post("/v1/sentences", json=body).json()["results"]
    assert [result["rewrites"][0]["text"] for result in found] == [s.text for s in sentences]
    assert [result["source_style"] for result in found] == ["casual", "formal", "casual", "casual"]
    assert Scripted.seen == asked
    refused = served.post("/v1/split", json={"text": "a" * 20_001})
    assert refused.status_code == 413 and "limit is 20,000" in refused.text


def test_a_model_that_cannot_classify_still_rewrites(served, scripted, monkeypatch):
    monkeypatch.setattr(scripted._rewriter, "style_scorer", None)
    answer = served.post("/v1/sentences", json={"texts": "I miss u too.", "to": "formal"})
    (result,) = answer.json()["results"]
    assert (result["source_style"], result["rewrites"][0]["style_score"]) == (None, None)
    assert result["rewrites"][0]["text"] == "I miss you too."


def test_metrics_have_confidence_and_flags_but_no_words(serve, scripted):
    client, texts = serve(scripted), ["The demo was meh.", "I miss u too.", "Send it asap."]
    assert (
        'added \\"Friday' in client.post("/v1/transfer", json={"texts": texts, "to": "formal"}).text
    )
    metrics = client.get("/metrics").text
    for line in (
        'stx_confidence_bucket{le="0.3"} 0.0',
        'stx_confidence_bucket{le="0.4"} 1.0',
        "stx_confidence_count 2.0",
        'stx_flags_total{flag="awkward wording"} 1.0',
        'stx_flags_total{flag="added"} 1.0',
    ):
        assert line in metrics
    assert "Friday" not in metrics


def test_models_load_when_first_used_and_hold_up_no_other(serve, scripted, tmp_path):
    loads, go = [], threading.Event()

    def slow():
        loads.append("slow")
        go.wait(30)
        if len(loads) == 1:
            raise UsageError("The base could not be downloaded.")
        return scripted_model(tmp_path / "model", ("toxic", "neutral"))

    client = serve(
        {"tone": Offer(lambda: scripted, STYLES), "civil": Offer(slow, ("toxic", "neutral"))}
    )
    assert [model["name"] for model in client.get("/v1/models").json()["models"]] == [
        "tone",
        "civil",
    ]
    assert client.get("/healthz").status_code == 200 and not loads
    assert client.post("/v1/warmup?model=civil").json() == {"ready": False}
    assert client.get("/v1/model").json()["styles"] == list(STYLES)
    assert (
        "miss you" in client.post("/v1/transfer", json={"texts": "I miss u.", "to": "formal"}).text
    )
    go.set()
    body = {"texts": "I miss u.", "to": "neutral"}
    answers = [client.post("/v1/transfer?model=civil", json=body) for _ in range(3)]
    assert answers[0].status_code == 503 and "could not be downloaded" in answers[0].text
    assert "miss you" in answers[-1].text and len(loads) == 2
    unknown = client.post("/v1/transfer?model=civl", json=body)
    assert unknown.status_code == 404 and "Did you mean 'civil'" in unknown.text


def test_with_no_run_the_ready_made_models_are_offered(monkeypatch):
    offered, loaded = {}, []
    monkeypatch.setattr(server, "serve", lambda models, *_: offered.update(models))
    monkeypatch.setattr(catalogue, "load", lambda *arguments: loaded.append(arguments))
    main(["serve", "--port=0"])
    assert list(offered) == list(ready.MODELS) and not loaded
    offered["civil"].load()
    assert loaded == [(ready.FOLDER / "civil", {})]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '\ufeffid;text\r\n1;"see u; ok"\r\n\r\n'),
        ("../a.TSV", "id\ttext\n1\tsee u; ok\n"),
        ("a.jsonl", '{"id": 1, "text": "see u; ok"}\n'),
    ],
)
def test_tables_are_read_by_the_shared_reader(served, name, content):
    table = served.post("/v1/page/table", params={"name": name}, content=content.encode()).json()
    assert (table["columns"], table["rows"]) == (["id", "text"], [["1", "see u; ok"]])
    assert table["text_column"] == 1


def test_a_bad_table_is_refused_by_its_own_name(served):
    for name, content, cause in [
        ("a.xlsx", b"PK", "a.xlsx is a spreadsheet"),
        ("a.parquet", b"PAR1", "a.parquet is Parquet"),
        ("a.csv", b"", "a.csv is empty"),
        ("a.csv", b"id,text\n", "a.csv has no rows"),
        ("a.csv", b"text\ncaf\xe9\n", "a.csv is not UTF-8"),
        ("a.csv", b'id,text\n1,"open\n', "a.csv, line 2: an unclosed quote"),
        ("a.csv", b"text\n" + b"hi\n" * 5001, "a.csv has over 5,000 rows"),
    ]:
        answer = served.post("/v1/page/table", params={"name": name}, content=content)
        assert answer.status_code == 422 and answer.json()["detail"].startswith(cause), answer.text


def test_the_pairs_file_holds_just_what_training_reads(served, tmp_path):
    good = [['=1+1; "ok"\tthx', "@Ann,\nthank you"], ["half \ud83d an emoji", "Half an emoji."]]
    bad = [
        ["same", " same"],
        ["", "Empty."],
        ["!!!", "..."],
        ["a " * 200, "b"],
        ["Casual", "formal"],
    ]
    body = json.dumps({"styles": STYLES, "pairs": bad + good})
    answer = served.post("/v1/page/pairs", content=body).json()
    assert list(map(bool, answer["faults"])) == [True] * 5 + [False] * 2
    assert answer["lines"].startswith("\"'=1+1") and "\"'@Ann" in answer["lines"]
    (path := tmp_path / "pairs.csv").write_text(answer["header"] + answer["lines"], "utf-8-sig")
    assert read_pairs(path, "utf-8", skipped := Counter(), STYLES) == {
        "casual": ['=1+1; "ok" thx', "half \ufffd an emoji"],
        "formal": ["@Ann, thank you", "Half an emoji."],
    }
    assert not skipped
    same = served.post("/v1/page/pairs", json={"styles": ["formal", "formal"], "pairs": []})
    assert same.status_code == 422
