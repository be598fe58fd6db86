import inspect
import json
import logging
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest

import stx_jax
from stx_jax.cli.main import main
from stx_jax.serve.schemas import TransferRequest
from stx_jax.serve.server import listen
from tests.support import assert_refused, call, quick_environment

BAD = "The soup was terrible."


class Held:
    """A model that answers only when it is let go, and fails on the text "poison"."""

    method, styles, has_critic = "held", ("a", "b"), True

    def __init__(self):
        self.warm, self.go, self.calls = threading.Event(), threading.Event(), []
        self.warm.set()

    def warmup(self):
        self.warm.wait(30)

    def transfer(self, texts, to):
        self.calls.append(texts)
        if texts != ["quick"]:
            self.go.wait(30)
        if "poison" in texts:
            raise RuntimeError(f"Cannot read {texts}")
        return [stx_jax.Result(text, (stx_jax.Rewrite(text + to, 1.0),), "ok") for text in texts]

    def review(self, sources, rewrites, to):
        pairs = zip(sources, rewrites, strict=True)
        return [SimpleNamespace(confidence=float(a != b), flags=(to,)) for a, b in pairs]


def post(client, texts, to="b", **more):
    return client.post("/v1/transfer", json={"texts": texts, "to": to}, **more)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def queued(client, count):
    until(lambda: f"\nstx_queue_texts {count}.0\n" in client.get("/metrics").text)


def test_answers_are_those_of_the_command_line(serve, cold, trained, method, capsys):
    texts = [BAD, "", "The staff was rude. We left at 9.", "Привет 😀", "awful " * 200]
    client, options = serve(cold(method)), {"to": "positive", "n": 2, "seed": 3, "keep": "soup"}
    with ThreadPoolExecutor(len(texts)) as pool:
        answers = pool.map(
            lambda t: client.post("/v1/transfer", json={"texts": t, **options}), texts
        )
    arguments = ["--to=positive", "-n2", "--seed=3", "--keep=soup", "--format=jsonl"]
    ran = call(main, ["transfer", trained(method), *arguments], capsys, "\n".join(texts).encode())
    assert [a.json()["results"][0] for a in answers] == list(map(json.loads, ran.out.splitlines()))


def test_every_option_of_transfer_is_a_field():
    options = set(inspect.signature(stx_jax.Model.transfer).parameters)
    options -= {"self", "glossary_encoding"}  # the service reads no files
    assert options == set(TransferRequest.model_fields)


def test_the_other_routes(serve, cold):
    client = serve(cold())
    assert client.get("/v1/model").json()["styles"] == ["negative", "positive"]
    found = client.post("/v1/classify", json={"texts": [BAD, None]}).json()["results"]
    assert [each["style"] for each in found] == ["negative", None]
    page = {"texts": f"<p id=terrible>{BAD}", "to": "positive", "markup": "html"}
    (result,) = client.post("/v1/transfer", content=json.dumps(page)).json()["results"]
    assert result["rewrites"][0]["text"].count("terrible") == 1
    assert {"/v1/transfer", "/v1/review"} < set(client.get("/openapi.json").json()["paths"])
    review = client.post("/v1/review", json={"sources": BAD, "rewrites": BAD, "to": "positive"})
    assert review.status_code == 422 and "stx critic" in review.text
    client.get(f"/{BAD}")
    metrics = client.get("/metrics").text
    assert 'stx_requests_total{route="/v1/transfer",status="200"} 1.0' in metrics
    assert 'stx_results_total{status="ok"} 1.0' in metrics and "soup" not in metrics


def test_review(serve):
    client, body = serve(Held()), {"sources": ["x", "y"], "rewrites": ["x", "z"], "to": "b"}
    results = client.post("/v1/review", json=body).json()["results"]
    assert results == [{"confidence": 0, "flags": ["b"]}, {"confidence": 1, "flags": ["b"]}]
    refused = client.post("/v1/review", json=body | {"rewrites": []})
    assert refused.status_code == 422 and "2 sources and 0 rewrites" in refused.text


def test_mistakes_are_named(serve, cold):
    client, good = serve(cold(), body_bytes=200_000, texts=2), '"texts": ["a"], "to": "positive"'
    for body, status, cause in [
        ('{"texts": [', 400, "not JSON"),
        (b'{"texts": "\xff"}', 400, "not UTF-8: byte 11 is 0xff"),
        ('{"texts": "café"}'.encode("cp1252"), 400, "not UTF-8: byte 14 is 0xe9"),
        ("[" * 100_000, 400, "nested too deeply"),
        ("1" * 5000, 400, "5000 digits"),
        ("", 422, "The body"),
        ("[]", 422, "The body"),
        ('{"texts": ["a"]}', 422, "to: Field required"),
        ('{"texts": [1], "to": "positive"}', 422, "texts.0"),
        ('{"texts": [], "to": "happy"}', 422, "negative, positive"),
        (f'{{{good}, "strenght": 1}}', 422, "strenght"),
        (f'{{{good}, "strength": NaN}}', 422, "from 0 to 1"),
        (f'{{{good}, "n": 1000}}', 422, "n must be from 1 to 50"),
        (f'{{{good}, "min_confidence": 2}}', 422, "min_confidence must be"),
        (f'{{{good}, "glossary": "terms.csv"}}', 422, "glossary"),
        ('{"texts": ["a", "b", "c"], "to": "positive"}', 413, "limit is 2"),
        (" " * 200_001, 413, "200,000 bytes"),
        (iter([b" " * 100_001] * 2), 413, "200,000 bytes"),
    ]:
        answer = client.post("/v1/transfer", content=body)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), cause


def test_a_body_that_never_comes_is_given_up(serve):
    client = serve(Held(), body_seconds=0.05)
    with socket.create_connection((client.base_url.host, client.base_url.port), 30) as stalled:
        stalled.sendall(b"POST /v1/transfer HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{")
        assert stalled.recv(12) == b"HTTP/1.1 408"


def test_the_key(serve):
    client = serve(Held(), key="sesame")
    for path in ("/v1/model", "/metrics"):
        for headers, status in [
            ({}, 401),
            ({"Authorization": "Bearer wrong"}, 401),
            ({"Authorization": "Bearer sesame"}, 200),
            ({"X-API-Key": "sesame"}, 200),
        ]:
            assert client.get(path, headers=headers).status_code == status
    assert post(client, ["a"]).status_code == 401
    assert client.get("/").status_code == client.get("/healthz").status_code == 200


def test_with_no_key_only_its_own_page_may_drive_it(serve):
    client = serve(model := Held(), hosts=["Stx.example", "proxy.example:8443"])
    port, body = client.base_url.port, '{"texts": ["quick"], "to": "b"}'

    def answer(**headers):
        headers["content-type"] = "text/plain"
        return client.post("/v1/transfer", content=body, headers=headers)

    foreign = ("https://other.example", "null", "", "http://127.0.0.1:1", "http://stx.example:81")
    for origin in foreign:
        assert (answer(origin=origin).status_code, model.calls) == (403, [])
    for host in (f"other.example:{port}", "localhost.other.example", "127.0.0.1.other.example"):
        assert answer(host=host, origin=f"http://{host}").status_code == 403
        assert "allowed host" in client.get("/v1/model", headers={"host": host}).json()["detail"]
        assert client.get("/healthz", headers={"host": host}).status_code != 403
    for host in (f"127.0.0.1:{port}", "LOCALHOST:9", f"[::1]:{port}", "stx.example"):
        assert answer(host=host).is_success
        assert answer(host=host, origin=f"http://{host}").is_success
    assert answer(origin="https://proxy.example:8443").is_success
    form = {"content-type": "application/x-www-form-urlencoded"}  # as `curl -d` sends it
    assert client.post("/v1/transfer", content=body, headers=form).is_success
    keyed = {"x-api-key": "sesame", "host": "other.example"}
    assert post(serve(Held(), key="sesame"), ["quick"], headers=keyed).is_success


def test_it_is_healthy_once_it_is_warm(serve):
    (model := Held()).warm.clear()
    client = serve(model)
    assert client.get("/healthz").status_code == 503
    model.warm.set()
    until(lambda: client.get("/healthz").status_code == 200)


def test_waiting_requests_share_a_batch_and_no_ones_fault(serve, monkeypatch):
    logged = []
    monkeypatch.setattr(logging.Logger, "error", lambda _, text, *args: logged.append(text % args))
    client = serve(model := Held(), queue=5)
    with ThreadPoolExecutor(5) as pool:
        first = pool.submit(post, client, ["first"])
        until(lambda: model.calls)
        with pytest.raises(httpx.ReadTimeout):
            post(client, ["leaves"], timeout=0.1)
        queued(client, 1)
        asked = [(["x"], "b"), (["poison"], "b"), (["y"], "b"), (["z"], "a")]
        others = [pool.submit(post, client, *each) for each in asked]
        queued(client, 5)
        full = post(client, ["more"])
        assert (full.status_code, full.headers["retry-after"]) == (429, "1")
        model.go.set()
    answers = [future.result() for future in [first, *others]]
    assert [answer.status_code for answer in answers] == [200, 200, 500, 200, 200]
    texts = [a.json()["results"][0]["rewrites"][0]["text"] for a in answers if a.is_success]
    assert texts == ["firstb", "xb", "yb", "za"]
    assert ["poison", "x", "y"] in map(sorted, model.calls) and ["leaves"] not in model.calls
    assert len(logged) == 1 and "RuntimeError" in logged[0] and "poison" not in logged[0]
    queued(client, 0)


def test_a_long_request_holds_up_no_short_one(serve):
    client, texts = serve(model := Held()), [f"{number:20}" for number in range(200)]
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(post, client, texts)
        until(lambda: model.calls)
        assert post(client, ["quick"]).is_success and not long.done()
        model.go.set()
    assert [result["source"] for result in long.result().json()["results"]] == texts


def hang_up(client, body, once):
    """Sends a request, and leaves once that holds. Returns when the service has seen it go."""
    body = json.dumps(body).encode()
    head = f"POST /v1/transfer HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection((client.base_url.host, client.base_url.port), 30) as leaving:
        leaving.sendall(head.encode() + body)
        until(once)
    until(lambda: 'status="499"' in client.get("/metrics").text)


def test_a_document_stops_when_its_client_leaves_and_counts_until_then(serve, cold, monkeypatch):
    client, sizes, go = serve(model := cold()), [], threading.Event()
    search = model._rewriter.search

    def held(requests, levels):
        sizes.append(len(requests))
        go.wait(30)
        return search(requests, levels)

    monkeypatch.setattr(model._rewriter, "search", held)
    document = "\n\n".join(f"The soup was terrible on day {day}." for day in range(300))
    hang_up(client, {"texts": document, "to": "positive", "markup": "markdown"}, lambda: sizes)
    assert "\nstx_queue_texts 1.0\n" in client.get("/metrics").text
    go.set()
    queued(client, 0)
    assert sizes == [64]
    assert post(client, [BAD + " " * 3000], "positive").is_success


def test_a_port_in_use_and_an_empty_key_are_refused(capsys):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert_refused(call(main, ["serve", "run", f"--port={port}"], capsys), "--port")
    assert_refused(call(main, ["serve", "run", "--api-key="], capsys), "key is empty")
    assert_refused(call(main, ["serve", "run", "--allow-host=http://a"], capsys), "NAME:PORT")


@pytest.mark.slow
def test_sigterm_drains(trained):
    command = [sys.executable, "-c", "from stx_jax.cli.main import main; main()"]
    command += ["serve", trained("editor"), "--port=0"]
    texts = [f"The soup {number} was terrible and the staff was rude." for number in range(256)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=quick_environment()
    ) as stx:
        try:
            address = next(line for line in stx.stderr if "Ready" in line).split()[-1]
            assert address.startswith("http://127.0.0.1:")
            client = httpx.Client(base_url=address, timeout=120, trust_env=False)
            with client, ThreadPoolExecutor(1) as pool:
                answer = pool.submit(post, client, texts, "positive")
                queued(client, 256)
                stx.send_signal(signal.SIGTERM)
                assert len(answer.result().json()["results"]) == 256
                assert (stx.wait(60), stx.stderr.read()) == (0, "")
        finally:
            stx.kill()
