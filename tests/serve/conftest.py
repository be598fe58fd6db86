import contextlib
import threading

import httpx
import pytest

from stx_jax.methods import METHODS
from stx_jax.serve.catalogue import Catalogue
from stx_jax.serve.limits import Limits
from stx_jax.serve.server import create_server, listen
from tests.serve.scripted import Scripted, scripted_model


def _serving():
    with contextlib.ExitStack() as stack:

        def start(models, key=None, hosts=(), **limits):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            catalogue = Catalogue(models, Limits(**limits))
            server = create_server(catalogue, key, hosts)
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            stack.callback(catalogue.close)
            stack.callback(thread.join, 10)
            stack.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx.Client(base_url=address, timeout=120, trust_env=False))

        yield start


@pytest.fixture
def serve():
    """Serves a model, or offers by name, on loopback until the test ends, and gives a client."""
    yield from _serving()


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(METHODS.data, "scripted", Scripted)
        yield scripted_model(tmp_path_factory.mktemp("scripted") / "model")


@pytest.fixture(scope="module")
def served(scripted):
    """A client of one server of the scripted model, which a module's tests share."""
    for start in _serving():
        yield start(scripted)


@pytest.fixture
def cold(model_of, monkeypatch):
    """A model that compiles only what a test uses."""

    def model(method="editor"):
        monkeypatch.setattr(model_of(method), "warmup", lambda: None)
        return model_of(method)

    return model
