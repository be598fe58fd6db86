import os
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import pytest
from hypothesis import settings

from tests.support import METHOD_NAMES, ROOT, tiny_arguments

os.environ["NO_GCE_CHECK"] = "true"  # so that no Google client looks for a metadata server
os.environ["STX_ENGINE"] = "jax"  # the reference, unless a test asks for `eight_bits`
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def session_folder(tmp_path_factory):
    """Shared by all workers, so that each tiny model is compiled and trained once."""
    base = tmp_path_factory.getbasetemp()
    folder = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["STX_CACHE"] = os.environ.get("STX_TEST_CACHE", str(folder / "cache"))
    from stx_jax.cli.console import keep_compiled_code

    keep_compiled_code()
    return folder


@pytest.fixture
def eight_bits(monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("STX_ENGINE", "auto")


@pytest.fixture(scope="session")
def trained(session_folder):
    """The run directory of a tiny model of the toy corpus, by method. Tests must not change it."""

    def run_of(method) -> Path:
        workdir = session_folder / f"run_{method}"
        with filelock.FileLock(session_folder / f"{method}.lock"):
            if not (session_folder / f"{method}.out").exists():
                done = subprocess.run(
                    [sys.executable, "train.py", *tiny_arguments(method, workdir)],
                    cwd=ROOT,
                    capture_output=True,
                    text=True,
                )
                assert done.returncode == 0, done.stderr
                (session_folder / f"{method}.out").write_text(done.stdout)
        return workdir

    return run_of


@pytest.fixture(scope="session")
def model_of(trained):
    import functools

    import stx_jax

    return functools.cache(lambda method: stx_jax.load(trained(method)))


@pytest.fixture(
    params=[pytest.param(n, marks=() if n == "editor" else pytest.mark.slow) for n in METHOD_NAMES]
)
def method(request):
    """The quick tests train and compile the default method alone."""
    return request.param


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=CHROMIUM_FLAGS, chromium_sandbox=not as_root
        )
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def shared_yelp():
    if not (folder := ROOT.parent / "shared" / "data" / "yelp").is_dir():
        pytest.skip("the Yelp data is not in ../shared/data")
    return folder
