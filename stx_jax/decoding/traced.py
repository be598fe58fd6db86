"""Keeps traced programs beside JAX's compiled ones, since tracing is most of a command's start."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flax
import jax
from etils import epath

from stx_jax import storage

_HASH_BYTES = 32


def jit_with_kept_trace(function: Callable[..., Any], identity: str) -> Callable[..., Any]:
    """`jax.jit`, for a function that this package's code and `identity` determine completely."""

    def traced(*arguments: Any) -> Any:
        folder = jax.config.values["jax_compilation_cache_dir"]
        if not folder or jax.device_count() > 1:
            return function(*arguments)
        shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), arguments)
        key = repr((identity, shapes, jax.default_backend(), _code()))
        path = epath.Path(folder) / "traced" / hashlib.sha256(key.encode()).hexdigest()
        kept = path.read_bytes() if path.exists() else b""
        program = bytearray(kept[_HASH_BYTES:])
        if hashlib.sha256(program).digest() != kept[:_HASH_BYTES]:  # absent or damaged
            program = jax.export.export(jax.jit(function))(*shapes).serialize()
            with contextlib.suppress(OSError):  # a full cache only costs time
                storage.write_bytes(path, hashlib.sha256(program).digest() + program)
        return jax.export.deserialize(program).call(*arguments)

    return jax.jit(traced)


@functools.cache
def _code() -> str:
    return storage.code_digest(Path(__file__).parents[1], f"{jax.__version__} {flax.__version__}")
