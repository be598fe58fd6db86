"""Training's whole way: prepare, plan, train, calibrate. Run again, it goes on where it stopped."""

import contextlib
import re
import time

import jax

from stx_jax import mesh
from stx_jax.api.budget import Budget
from stx_jax.api.experiment import Experiment
from stx_jax.api.preparation import (
    prepared_run,
    refuse_other_than_lead,
    settings_for,
    store_settings,
)
from stx_jax.config import Settings
from stx_jax.contracts import Tables
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import TrainingError, UsageError, first_line
from stx_jax.run.directory import RunDirectory
from stx_jax.training.trainer import out_of_memory


def run_experiment(
    settings: Settings,
    corpus: Corpus,
    directory: RunDirectory,
    budget: Budget | None = None,
    inherited: Tables | None = None,
) -> None:
    """A run with a `budget` is on a user's own text, and keeps its splits.

    `inherited` tables, from a run that this one goes on from, stand in for the method's own.
    """
    notes = {"budget": budget.notes} if budget else None
    with contextlib.ExitStack() as stack:
        with mesh.together():
            settings = settings_for(directory, settings)
            if mesh.is_lead_host():
                run = prepared_run(settings, corpus, directory, notes, bool(budget), inherited)
                stack.enter_context(run)
        try:
            with mesh.together():
                if not mesh.is_lead_host():
                    refuse_other_than_lead(settings, directory)
                experiment = Experiment(settings, corpus, directory)
            if budget and not budget.is_planned:
                budget = budget.planned(experiment)
                seconds = _train(experiment, settings := _keep_plan(budget, corpus, directory))
                if longer := budget.lengthened(*seconds, experiment.most_steps):
                    _train(experiment, _keep_plan(longer, corpus, directory))
            else:
                _train(experiment, settings)
        except (UsageError, TrainingError):
            raise
        # A program that has run once reports its faults as ValueErrors.
        except (jax.errors.JaxRuntimeError, ValueError, MemoryError) as error:
            if explained := out_of_memory(error, settings) or _lost_host(error):
                raise explained from error
            raise


def _keep_plan(budget: Budget, corpus: Corpus, directory: RunDirectory) -> Settings:
    settings = settings_for(directory, budget.settings)
    held = {"corpus": corpus.fingerprint, "budget": budget.notes}
    directory.write_manifest({"config": settings.to_dict(), **held})
    store_settings(settings, directory)
    return settings


def _train(experiment: Experiment, settings: Settings) -> tuple[float, float]:
    """Gives the seconds that training took, and those of calibrating."""
    begun = time.monotonic()
    step, params = experiment.train(settings.train)
    trained = time.monotonic()
    with mesh.together():
        if mesh.is_lead_host():
            experiment.calibrate(step, params, settings.train.calibration_sentences)
    return trained - begun, time.monotonic() - trained


def _lost_host(error: Exception) -> TrainingError | None:
    has_xla_status = re.match("[A-Z_]+: ", str(error))
    if jax.process_count() == 1 or not has_xla_status:
        return None
    return TrainingError(
        f"A step failed, most likely because another process died ({first_line(error)}). "
        "Start the same command on all hosts to resume."
    )
