"""Counts raters' answers into the shares of Lin et al.'s Tables 2, 4, 6 and 7."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from etils import epath
from jaxtyping import Int

from stx_jax import storage
from stx_jax.errors import UsageError
from stx_jax.evaluation import bootstrap
from stx_jax.evaluation.study.create import KEY

CHOICES = ("first", "no_preference", "second")
Votes = Int[np.ndarray, "sentences choices"]


def tally(directory: epath.PathLike, answer_files: Sequence[epath.PathLike]) -> dict[str, Any]:
    """Per question, the share of votes for each system and for neither. Raters may stop early."""
    key_path = epath.Path(directory) / KEY
    key = _read(key_path, {"study", "systems", "questions", "items"}, "the key of a study")
    votes = {name: np.zeros((len(key["items"]), len(CHOICES)), int) for name in key["questions"]}
    raters: dict[str, epath.PathLike] = {}
    for path in answer_files:
        sheet = _read(path, {"study", "rater", "answers"}, "answers downloaded from a study's page")
        if sheet["study"] != key["study"]:
            raise UsageError(f"{path} answers another study than {directory}. Leave it out.")
        if (rater := str(sheet["rater"]).strip().casefold()) in raters:
            raise UsageError(
                f"{raters[rater]} and {path} are both by {sheet['rater']!r}. Keep only the newer."
            )
        raters[rater] = path
        _count(sheet["answers"], key, votes, path)
    if not any(counts.any() for counts in votes.values()):
        raise UsageError("The files hold no answers. Ask the raters to download them again.")
    return {
        "study": key["study"],
        "systems": key["systems"],
        "raters": len(raters),
        "sentences": int(np.sum(list(votes.values()), axis=0).any(axis=1).sum()),
        "questions": {name: _shares(counts) for name, counts in votes.items() if counts.any()},
    }


def agreement(votes: Votes) -> dict[str, float | None]:
    """The share of pairs of raters who agree, and Krippendorff's alpha, which allows for chance."""
    votes = votes[votes.sum(axis=1) > 1]
    if not len(votes):
        return {"agreement": None, "alpha": None}
    raters, totals, count = votes.sum(axis=1), votes.sum(axis=0), votes.sum()
    observed = float(((votes * (votes - 1)).sum(axis=1) / (raters - 1)).sum() / count)
    expected = float((totals * (totals - 1)).sum() / (count * (count - 1)))
    alpha = (observed - expected) / (1 - expected) if expected < 1 else None
    return {"agreement": 100 * observed, "alpha": alpha}


def _shares(votes: Votes) -> dict[str, Any]:
    # Sentences are resampled, not votes: the votes on one sentence are not independent.
    votes = votes[votes.any(axis=1)]
    measures = [bootstrap.percentage(x, votes.sum(axis=1)) for x in votes.T]
    return {
        **{
            choice: {"share": measure.value(), "interval": bootstrap.interval(measure.resampled)}
            for choice, measure in zip(CHOICES, measures, strict=True)
        },
        "votes": int(votes.sum()),
        "p_value": _sign_flip_p_value(votes[:, 0] - votes[:, 2]),
        **agreement(votes),
    }


def _sign_flip_p_value(leads: Int[np.ndarray, " sentences"]) -> float:
    """A permutation test, which unlike the bootstrap holds for a handful of sentences."""
    signs = np.random.default_rng(0).choice([-1, 1], (bootstrap.RESAMPLES, len(leads)))
    return float(((np.abs(signs @ leads) >= abs(leads.sum())).sum() + 1) / (len(signs) + 1))


def _count(
    answers: Any, key: Mapping[str, Any], votes: Mapping[str, Votes], path: epath.PathLike
) -> None:
    column = {key["systems"][0]: 0, key["systems"][1]: 2}
    try:
        for index, (item, answer) in enumerate(zip(key["items"], answers, strict=True)):
            columns = {"A": column[item["A"]], "none": 1, "B": column[item["B"]]}
            for question, choice in answer.items():
                votes[question][index, columns[choice]] += 1
    except (AttributeError, KeyError, TypeError, ValueError):
        raise UsageError(
            f"The answers in {path} do not fit the study. Ask the rater to download them again."
        ) from None


def _read(path: epath.PathLike, fields: set[str], what: str) -> dict[str, Any]:
    try:
        content = storage.read_json(path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. It should be {what}.") from None
    except ValueError:
        content = None
    if not isinstance(content, dict) or not fields <= content.keys():
        raise UsageError(f"{path} is not {what}. Check the path.")
    return content
