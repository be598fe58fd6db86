"""Helpers that several test files share."""

import contextlib
import functools
import io
import os
import resource
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).parent.parent
METHOD_NAMES = ("onetomany", "adaptive", "editor")


def quick_jit(function, **options):
    """For code that runs once or twice, where optimising it would take longer than running it."""
    import jax

    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0}, **options)


def quick_environment():
    """The same for a process that takes only a few steps."""
    return os.environ | {"XLA_FLAGS": "--xla_backend_optimization_level=0"}


def tiny_arguments(method, workdir, *more):
    config = ROOT / "configs" / f"yelp_{method}.py:smoke"
    return [f"--config={config}", f"--workdir={workdir}", "--config.data.name=toy", *more]


def tiny_settings(method, **overrides):
    from stx_jax.methods.settings import defaults, resolve

    dotted = {name.replace("__", "."): value for name, value in overrides.items()}
    return resolve(defaults(method, "smoke"), {"data.name": "toy", **dotted})


def word_method(name, vocabulary, text, **overrides):
    from stx_jax.methods import METHODS

    settings, kind = tiny_settings(name, **{"data__vocab_size": 600, **overrides}), METHODS[name]
    return kind(settings, vocabulary, kind.prepare(settings, vocabulary, text))


def _encoded(corpus):
    from stx_jax.style.encoded import encode_corpus

    vocabulary, text, _ = encode_corpus(corpus)
    return word_method("adaptive", vocabulary, text).vocabulary, text


@functools.cache
def encoded_toy(styles=("negative", "positive")):
    from stx_jax.corpora.toy import toy_corpus

    return _encoded(toy_corpus(400, styles=styles))


def encoded(**lines):
    """The vocabulary, with its tokens, and the text of a few lines for each style."""
    from stx_jax.corpora.corpus import Corpus

    return _encoded(Corpus(tuple(lines), lines, lines, lines))


def untrained(name, styles=("negative", "positive"), **overrides):
    """A method, random parameters of its shapes, and a batch."""
    import jax

    from stx_jax.batches.batching import Sampler

    vocabulary, text = encoded_toy(styles)
    method = word_method(name, vocabulary, text, **overrides)
    random = np.random.default_rng(0)
    params = jax.tree.map(
        lambda leaf: jax.device_put(random.normal(0, 0.3, leaf.shape).astype(np.float32)),
        jax.eval_shape(method.init, jax.random.key(0)),
    )
    return (
        method,
        params,
        method.make_batch(Sampler(text, method.lengths(text), 4, 0, buckets=1).sample(0), text),
    )


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def call(entry, arguments, capsys, stdin=b""):
    """Runs a command in this process."""
    capsys.readouterr()
    original, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(stdin))
    status = 0
    try:
        entry([str(argument) for argument in arguments])
    except SystemExit as exit:
        status = exit.code
    finally:
        sys.stdin = original
    return Ran(status, *capsys.readouterr())


def assert_refused(ran, *causes):
    assert ran.status == 2, ran.err
    assert not ran.out
    message = ran.err[ran.err.index("error: ") :]
    assert len(message.splitlines()) <= 2
    for cause in causes:
        assert cause in message


@contextlib.contextmanager
def no_file_past(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def weights_of(workdir):
    with np.load(Path(workdir) / "model" / "weights.npz") as archive:
        return dict(archive)


def assert_same_weights(first, second, tolerance=0.0):
    first, second = weights_of(first), weights_of(second)
    assert first.keys() == second.keys()
    for name in first:
        if not tolerance or name.startswith("params"):
            np.testing.assert_allclose(first[name], second[name], 0, tolerance, err_msg=name)
