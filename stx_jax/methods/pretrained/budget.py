"""Fits the method's fields to a user's text, and its steps to the time that is left."""

import logging
import os
from pathlib import Path
from typing import Any

import jax
import numpy as np

from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError

_log = logging.getLogger(__name__)
CORRECTING = {"optimizer.learning_rate": 1e-3, "optimizer.warmup_steps": 4}
_FEWEST_STEPS = 30
_STEPS_FOR_CLOSING = 60  # as long as compiling the decoder, validating and calibrating take
_BYTES_PER_TOKEN = 3.3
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
            f"{memory / 1e9:.1f}. Try --base google/flan-t5-small, or --method editor."
        )


def sized(corpus: Corpus) -> dict[str, Any]:
    """Rows grow to hold the longest sentence, and a CPU then takes fewer of them in a step."""
    longest = max(len(line.encode()) for lines in corpus.train.values() for line in lines)
    on_cpu = 4 if longest / _BYTES_PER_TOKEN < 160 else 2
    return {"preset": "small", "train.batch_size": on_cpu if jax.default_backend() == "cpu" else 16}


def planned(enough: float, available: float) -> dict[str, int]:
    """Both are in steps."""
    steps = min(enough, 0.97 * available - _STEPS_FOR_CLOSING)
    if steps < min(enough, _FEWEST_STEPS):
        _log.warning("That is too little time. Training for %d steps anyway.", _FEWEST_STEPS)
    elif steps == enough:
        _log.info("This text is learnt in less than the time given, so training will end early.")
    steps = int(max(steps, _FEWEST_STEPS))
    sentences = int(np.clip(steps / 12, 12, 64))
    return {
        "train.steps": steps,
        "train.validate_every": steps,
        "train.log_every": 20,
        "train.validation_sentences": sentences,
        "train.calibration_sentences": max(8, sentences // 2),
    }
