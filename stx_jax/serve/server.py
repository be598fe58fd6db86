"""Listens, warms up, and drains when it is told to stop."""

import ipaddress
import logging
import os
import signal
import socket
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

import uvicorn

from stx_jax.api.model import Model
from stx_jax.errors import UsageError, option
from stx_jax.serve.app import create_app
from stx_jax.serve.catalogue import Catalogue, Offer
from stx_jax.serve.limits import Limits

_log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {error}. "
            f"Choose another {option('host')} or {option('port')}."
        ) from None
    # Connections inherit this. Without it an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(models: Catalogue, key: str | None, hosts: Sequence[str] = ()) -> uvicorn.Server:
    # No access log: an address may hold a text, and /metrics counts the requests.
    # uvicorn's own logging setup would close every handler in the process.
    app = create_app(models, key, hosts)
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_keep_alive=75
    )
    return uvicorn.Server(config)


def serve(
    models: Model | Mapping[str, Offer],
    listener: socket.socket,
    limits: Limits,
    key: str | None,
    hosts: Sequence[str] = (),
) -> None:
    """Until SIGTERM or Ctrl-C, and then until every request that was taken has its answer."""
    host, port = listener.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if not key and not ipaddress.ip_address(host).is_loopback:
        _log.warning("Anyone who can reach %s can use it. Set STX_API_KEY to ask a key.", address)
    catalogue = Catalogue(models, limits)
    server, only = create_server(catalogue, key, hosts), catalogue.only

    def stop(*_: object) -> None:
        server.should_exit = True

    def announce(warm: Future[Any]) -> None:
        if warm.exception():
            stop()
        else:
            _log.info("Ready at %s", address)

    if only:
        _log.info("Warming up at %s", address)
        only.warm.add_done_callback(announce)
    else:
        _log.info("Each model loads when it is first used. Ready at %s", address)
    signal.signal(signal.SIGTERM, stop)  # uvicorn raises it again once it has drained
    try:
        server.run([listener])
    finally:
        if not catalogue.close(2):
            os._exit(0)  # nobody waits for that work, and Python cannot exit cleanly beside it
    if only and only.warm.done():
        only.warm.result()
