"""Adds a critic to a finished run, or refits one to a user's labels."""

import contextlib
import dataclasses
import itertools
import logging
import math
import numbers
from collections.abc import Sequence

import numpy as np
from etils import epath
from jaxtyping import Float

from stx_jax.api.weights import check_weights
from stx_jax.backbones.hub import Pretrained
from stx_jax.checks import soundness
from stx_jax.checks.critic.critic import Critic, load_critic
from stx_jax.checks.critic.examples import examples
from stx_jax.checks.critic.labels import read_labels
from stx_jax.checks.critic.learning import learn_styles
from stx_jax.checks.critic.reading import Reader
from stx_jax.checks.critic.store import Fitted, save_fitted
from stx_jax.checks.protocol import Pair
from stx_jax.errors import UsageError, option
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Prepared, load_model
from stx_jax.run.model_folder import find_model

MINUTES = 5.0
BASE = "distilbert/distilroberta-base"  # with which the shipped coefficients are fitted
_EXAMPLES = 1.5  # at most, for each sentence of the corpus: some are splices
_PULL = 4.0  # towards the shipped coefficients, which a few labels should not undo

_log = logging.getLogger(__name__)


def fit_critic(
    run: epath.PathLike,
    *,
    minutes: float | None = None,
    base: str | None = None,
    labels: epath.PathLike | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
) -> None:
    """Given only `labels`, a critic that is there keeps what it has learnt of the styles."""
    if minutes is not None and not (isinstance(minutes, numbers.Real) and 0 < minutes < math.inf):
        raise UsageError(f"{option('minutes')} must be above 0, not {minutes!r}.")
    prepared, _ = load_model(run)
    if prepared.config["rewrite"].get("entailment") and not prepared.classifier:
        raise UsageError(f"{run} has its critic already, and no training text for another.")
    check_weights(folder := find_model(run))
    labelled = None if labels is None else read_labels(labels, prepared.styles, encoding)
    directory = RunDirectory(folder.parent)
    is_run = folder.name == directory.model.name and directory.manifest() is not None
    with directory.locked() if is_run else contextlib.nullcontext():
        keeps_head = labelled and minutes is None and base is None
        if not (critic := load_critic(folder, prepared) if keeps_head else None):
            if not (is_run and directory.has_text()):
                raise UsageError(
                    f"A critic learns from the training text, and {run} has none. "
                    "Give the run directory, and export it again afterwards."
                )
            critic = _learnt(directory, prepared, base or BASE, minutes or MINUTES, seed)
        save_fitted(folder, _refitted(critic, *labelled) if labelled else critic.fitted)
    _log.info("Saved the critic. Rewrites from %s now have a confidence and flags.", run)


def _learnt(
    directory: RunDirectory, prepared: Prepared, base: str, minutes: float, seed: int
) -> Critic:
    text, vocabulary, model = directory.load_text(), prepared.vocabulary, Pretrained(base)
    reader = Reader(model, vocabulary.form)
    _log.info(
        "Reading the corpus with %s, and learning its styles, for up to %g minutes",
        model.name,
        minutes,
    )
    endless = examples(text, vocabulary, prepared.scorer, seed)
    taken = itertools.islice(endless, int(_EXAMPLES * len(text.offsets)))
    scale, head = learn_styles(reader, taken, len(prepared.styles), 60 * minutes, seed)
    return Critic(Fitted(model.pin, scale, head, soundness.shipped("critic")), prepared, reader)


def _refitted(
    critic: Critic, pairs: Sequence[Pair], labels: Float[np.ndarray, "pairs 4"]
) -> Fitted:
    readable = [row for row, pair in enumerate(pairs) if not critic.obstacle(pair)]
    if not readable:
        raise UsageError("Every labelled row has a source or a rewrite that is empty or too long.")
    _log.info("Refitting to %d of the %d labelled rewrites", len(readable), len(pairs))
    signals = critic.signals([pairs[row] for row in readable])
    coefficients = soundness.fit(soundness.shipped("critic"), signals, labels[readable], _PULL)
    return dataclasses.replace(critic.fitted, coefficients=coefficients)
