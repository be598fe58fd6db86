"""Times `stx serve` on loopback: its starts, one client, many clients, and its memory."""

import argparse
import collections
import contextlib
import http.client
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from stx_jax.cli.console import Parser, at_least, command
from stx_jax.formats.readers import read_lines

_STX = [sys.executable, "-c", "from stx_jax.cli.main import main; main()"]


class Clients:
    """Each thread keeps one connection, and sends one sentence at a time."""

    def __init__(self, port: int, to: str) -> None:
        self._port, self._to, self._local = port, to, threading.local()
        self.statuses: collections.Counter[int] = collections.Counter()

    def ask(self, path: str, body: str | None = None) -> tuple[int, bytes]:
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPConnection("127.0.0.1", self._port)
        self._local.connection.request("POST" if body else "GET", path, body)
        response = self._local.connection.getresponse()
        return response.status, response.read()

    def transfer(self, text: str) -> tuple[int, Any, float]:
        start = time.perf_counter()
        status, body = self.ask("/v1/transfer", json.dumps({"texts": [text], "to": self._to}))
        return status, json.loads(body).get("results", [None])[0], time.perf_counter() - start

    def run(self, texts: Sequence[str], clients: int) -> tuple[list[Any], list[float], float]:
        """The results, each one's seconds, and the sentences a second."""
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            statuses, results, seconds = zip(*pool.map(self.transfer, texts), strict=True)
        self.statuses.update(statuses)
        return list(results), list(seconds), len(texts) / (time.perf_counter() - start)

    def megabytes(self) -> int:
        metrics = self.ask("/metrics")[1].decode()
        (resident,) = re.findall(r"^process_resident_memory_bytes (\S+)", metrics, re.M)
        return round(float(resident) / 1e6)


@contextlib.contextmanager
def served(run: str, to: str) -> Iterator[tuple[Clients, float]]:
    """Its clients, and the seconds from the command until it was healthy."""
    start = time.perf_counter()
    with subprocess.Popen(
        [*_STX, "serve", run, "--port=0"], stderr=subprocess.PIPE, text=True
    ) as stx:
        try:
            first = next(line for line in stx.stderr or () if line.startswith(("Warming", "error")))
            if first.startswith("error"):
                sys.exit(first)
            clients = Clients(int(first.rpartition(":")[2]), to)
            while clients.ask("/healthz")[0] != 200:
                time.sleep(0.05)
            yield clients, time.perf_counter() - start
        finally:
            stx.terminate()


def command_line(run: str, to: str, texts: Sequence[str]) -> tuple[list[Any], float]:
    """Its results, and its rate once it has answered them all once, which leaves out its start."""
    arguments = [*_STX, "transfer", run, f"--to={to}", "--format=jsonl"]
    with tempfile.TemporaryFile() as twice:
        twice.write("".join(text + "\n" for text in [*texts, *texts]).encode())
        twice.seek(0)
        with subprocess.Popen(arguments, stdin=twice, stdout=subprocess.PIPE) as stx:
            lines = [(json.loads(line), time.perf_counter()) for line in stx.stdout or ()]
    seconds = lines[-1][1] - lines[len(texts) - 1][1]
    return [result for result, _ in lines[: len(texts)]], len(texts) / seconds


def measure(args: argparse.Namespace) -> dict[str, Any]:
    texts = list(itertools.islice(itertools.cycle(read_lines(args.sentences)), 512))
    with served(args.run, args.to) as (_, first_start):
        pass
    expected, batch_rate = command_line(args.run, args.to, texts)
    with served(args.run, args.to) as (clients, second_start):
        alone, seconds, _ = clients.run(texts[:200], 1)
        together, _, rate = clients.run(texts, args.clients)
        memory = [clients.megabytes()]
        # Half are in the style already. No two are the same, so that a growing cache would show.
        both = [text for r in expected for text in (r["source"], r["rewrites"][0]["text"])]
        many = [f"{t} Table{i}." for i, t in zip(range(args.requests), itertools.cycle(both))]
        for start in range(0, len(many), 2000):
            clients.run(many[start : start + 2000], args.clients)
            memory.append(clients.megabytes())
    return {
        "first_start_seconds": round(first_start, 1),
        "second_start_seconds": round(second_start, 1),
        "one_client_median_ms": round(1000 * statistics.median(seconds)),
        "one_client_p95_ms": round(1000 * statistics.quantiles(seconds, n=20)[-1]),
        "one_client_slowest_ms": round(1000 * max(seconds)),
        "batch_rate": round(batch_rate, 1),
        "clients_rate": round(rate, 1),
        "share_of_batch_rate": round(rate / batch_rate, 2),
        "same_answers": together == expected and alone == expected[:200],
        "megabytes_every_2000_requests": memory,
        "statuses": clients.statuses,
    }


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("sentences", metavar="FILE", help="one on each line")
    parser.add_argument("--to", required=True, metavar="STYLE")
    parser.add_argument("--clients", type=at_least(1), default=32)
    parser.add_argument("--requests", type=at_least(0), default=10_000, help="for the memory")
    with command(), tempfile.TemporaryDirectory() as cache:
        os.environ["STX_CACHE"] = cache
        print(json.dumps(measure(parser.parse_args()), indent=2))


if __name__ == "__main__":
    main()
