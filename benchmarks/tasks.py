"""Runs long measurements, several at once if asked, and keeps each result so that it can resume."""

import concurrent.futures
import multiprocessing
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jax

from stx_jax import storage
from stx_jax.cli.console import keep_compiled_code, keep_freed_memory
from stx_jax.errors import UsageError

Figures = dict[str, Any]
Task = Callable[[], Figures]


def hardware() -> str:
    device = jax.devices()[0]
    kind = f"{os.cpu_count()} CPU cores" if device.platform == "cpu" else device.device_kind
    return f"{kind}, jax {jax.__version__}"


def _done(task: Task) -> Figures:
    keep_freed_memory()
    keep_compiled_code()
    figures = task() | {"hardware": hardware()}
    jax.clear_caches()
    return figures


def measured(
    tasks: Mapping[str, Task], file: Path, asked: Mapping[str, Any], jobs: int
) -> dict[str, Figures]:
    """All that `file` holds, after the tasks that it lacked. `asked` says what it is for."""
    held: Figures = storage.read_json(file) if file.exists() else {"asked": asked, "figures": {}}
    if held.get("asked") != asked:
        raise UsageError(f"{file} holds other measurements. Choose another --workdir.")
    left = {name: task for name, task in tasks.items() if name not in held["figures"]}

    def keep(name: str, figures: Figures) -> None:
        held["figures"][name] = figures
        storage.write_json(file, held)
        print(f"Measured {name}", flush=True)

    if jobs == 1:
        for name, task in left.items():
            keep(name, _done(task))
        return held["figures"]
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # they share one GPU
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(jobs, context) as pool:
        running = {pool.submit(_done, task): name for name, task in left.items()}
        for future in concurrent.futures.as_completed(running):
            if not future.exception():
                keep(running[future], future.result())
    for future in running:
        future.result()  # only now, so that one failure loses no other result
    return held["figures"]
