"""Counts raters' answers into the shares of Lin et al.'s Tables 2, 4, 6 and 7."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from etils import epath
from jaxtyping import Int
from scipy import stats

from stx_jax import storage
from stx_jax.errors import UsageError
from stx_jax.evaluation import bootstrap
from stx_jax.evaluation.study.create import KEY

_log = logging.getLogger(__name__)
CHOICES = ("first", "no_preference", "second")
Votes = Int[np.ndarray, "sentences choices"]


def tally(directory: epath.PathLike, answer_files: Sequence[epath.PathLike]) -> dict[str, Any]:
    """Per question, the share of votes for each system and for neither. Raters may stop early."""
    key_path = epath.Path(directory) / KEY
    key = _read(key_path, {"study", "systems", "questions", "items"}, "the key of a study")
    raters = _votes_by_rater(key, answer_files, directory)
    if not raters:
        raise UsageError("The files hold no answers. Ask the raters to download them again.")
    votes = np.sum(raters, axis=0)
    questions = zip(key["questions"], votes, strict=True)
    return {
        "study": key["study"],
        "systems": key["systems"],
        "raters": len(raters),
        "sentences": int(votes.any(axis=(0, 2)).sum()),
        "questions": {name: _shares(counts) for name, counts in questions if counts.any()},
    }


def _votes_by_rater(
    key: Mapping[str, Any], paths: Sequence[epath.PathLike], directory: epath.PathLike
) -> list[Int[np.ndarray, "questions sentences choices"]]:
    """Names may be shared, so the page gives each rater an id. Its newest file has all answers."""
    what = "answers downloaded from a study's page"
    sheets = [(_read(path, {"study", "rater", "answers"}, what), path) for path in paths]
    votes, named = dict[str, np.ndarray](), dict[str, tuple[str, epath.PathLike]]()
    for sheet, path in sorted(sheets, key=lambda pair: str(pair[0].get("saved", ""))):
        if sheet["study"] != key["study"]:
            raise UsageError(f"{path} answers another study than {directory}. Leave it out.")
        if not (counts := _count(sheet["answers"], key, path)).any():
            _log.warning("%s holds no answers, so it is left out.", path)
            continue
        name = str(sheet["rater"])
        rater = str(sheet.get("id", name))
        if (first := named.setdefault(name, (rater, path)))[0] != rater:
            _log.warning("%s and %s count as two raters named %r.", first[1], path, name)
        elif rater in votes and "id" not in sheet:
            raise UsageError(
                f"{first[1]} and {path} are both by {name!r}. If they are two people, change "
                "the name inside one file. If not, give only the newer."
            )
        votes[rater] = counts
    return list(votes.values())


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
    """The exact permutation test: by chance, each sentence's lead is as likely to go either way.

    With one rater it is the sign test. scipy's `permutation_test` is exact only for a few leads.
    """
    chances = np.ones(1)  # of each sum of the leads that go to the first system
    for size, count in zip(*np.unique(np.abs(leads[leads != 0]), return_counts=True), strict=True):
        of_size = np.zeros(size * count + 1)
        of_size[::size] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
        chances = np.convolve(chances, of_size)
    fewer = min(leads.clip(0).sum(), (-leads).clip(0).sum())
    return min(1.0, 2 * float(chances[: fewer + 1].sum()))


def _count(
    answers: Any, key: Mapping[str, Any], path: epath.PathLike
) -> Int[np.ndarray, "questions sentences choices"]:
    votes = np.zeros((len(key["questions"]), len(key["items"]), len(CHOICES)), int)
    column = {key["systems"][0]: 0, key["systems"][1]: 2}
    try:
        for index, (item, answer) in enumerate(zip(key["items"], answers, strict=answers != [])):
            columns = {"A": column[item["A"]], "none": 1, "B": column[item["B"]]}
            for question, choice in answer.items():
                votes[key["questions"].index(question), index, columns[choice]] = 1
    except (AttributeError, KeyError, TypeError, ValueError):
        raise UsageError(
            f"The answers in {path} do not fit the study. Ask the rater to download them again."
        ) from None
    return votes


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
