"""Refuses a base that is too large for the machine, which would be killed with no message."""

import os
from pathlib import Path

import jax

from stx_jax.backbones.hub import Pretrained
from stx_jax.errors import UsageError, option

_OVERHEAD = 1e9
_TRAINING, _PROMPTING = 4, 2  # copies of the weights that they take at least, on a CPU
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
# Instructed models, the best first, and their bytes in float32.
TEACHERS = {
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": 6.85e9,
    "HuggingFaceTB/SmolLM2-360M-Instruct": 1.45e9,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 0.54e9,
}


def available_memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if _CONTAINER_LIMIT.is_file() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        return min(memory, int(limit))
    return memory


def check_training_memory(base: Pretrained) -> None:
    if lack := _lack(_TRAINING * base.float32_bytes):
        raise UsageError(
            f"Training on {base.name} {lack} Try {option('base', 'google/flan-t5-small')}, or "
            f"{option('method', 'editor')}."
        )


def check_prompting_memory(base: Pretrained | str, chosen_by: str) -> None:
    """A model whose size is known is refused before it is downloaded."""
    if isinstance(base, str) and base not in TEACHERS:
        base = Pretrained(base)
    name = base if isinstance(base, str) else base.name
    if lack := _lack(
        _PROMPTING * (TEACHERS[base] if isinstance(base, str) else base.float32_bytes)
    ):
        fits = next((n for n, size in TEACHERS.items() if not _lack(_PROMPTING * size)), None)
        advice = f"{option(chosen_by, fits)} fits." if fits else "No instructed model fits."
        raise UsageError(f"Prompting {name} {lack} {advice}")


def _lack(weight_bytes: float) -> str:
    needed, memory = weight_bytes + _OVERHEAD, available_memory()
    if jax.default_backend() != "cpu" or needed <= memory:
        return ""
    return f"takes over {needed / 1e9:.1f} GB of memory, and there is {memory / 1e9:.1f}."
