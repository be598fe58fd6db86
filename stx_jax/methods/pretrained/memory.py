"""Refuses a base that is too large for the machine."""

import os
from pathlib import Path

import jax

from stx_jax.errors import UsageError, option

_COPIES, _OVERHEAD = 4, 1e9  # of the weights, and bytes: less than training on a CPU takes
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_memory(base: str, weight_bytes: int) -> None:
    """The system would end the process with no message, and only after minutes."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if _CONTAINER_LIMIT.is_file() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        memory = min(memory, int(limit))
    needed = _COPIES * weight_bytes + _OVERHEAD
    if jax.default_backend() == "cpu" and needed > memory:
        raise UsageError(
            f"Training on {base} takes over {needed / 1e9:.1f} GB of memory, and there is "
            f"{memory / 1e9:.1f}. Try {option('base', 'google/flan-t5-small')}, or "
            f"{option('method', 'editor')}."
        )
