import contextlib
import threading

import httpx
import pytest

from stx_jax.serve.limits import Limits
from stx_jax.serve.server import create_server, listen
from stx_jax.serve.service import Service


@pytest.fixture
def serve():
    """Serves a model on loopback until the test ends, and gives a client of it."""
    with contextlib.ExitStack() as stack:

        def start(model, key=None, hosts=(), **limits):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            service = Service(model, Limits(**limits))
            server = create_server(service, key, hosts)
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            stack.callback(service.close)
            stack.callback(thread.join, 10)
            stack.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx.Client(base_url=address, timeout=120, trust_env=False))

        yield start


@pytest.fixture
def cold(model_of, monkeypatch):
    """A model that compiles only what a test uses."""

    def model(method="editor"):
        monkeypatch.setattr(model_of(method), "warmup", lambda: None)
        return model_of(method)

    return model
