"""Each table, figure and claim of the two papers, and the rule that decides whether it holds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paper_runs import KIM_CURVE
from tasks import Figures

REPRODUCED, NOT_REPRODUCED, NOT_TESTABLE = "reproduced", "not reproduced", "not testable here"
_UNTOLD = f"{NOT_TESTABLE}: within the seeds' spread"
_SLACK = 0.95  # of a paper's figure, since its judges and training text are not ours
_RAW, _ABLATE = "`evaluate.py --raw`", "`ablations.py --only {}`"
_NO_AMAZON = "The text at hand is 15% of the corpus, and no random sample."
_NO_PEOPLE = "We have run no user study."


class Claim(NamedTuple):
    where: str
    claim: str
    theirs: str
    ours: str
    command: str
    verdict: str


def _if(holds: bool) -> str:
    return REPRODUCED if holds else NOT_REPRODUCED


def _of(scores: Figures, *names: str) -> str:
    return " / ".join(f"{scores[name]:.1f}" if name in scores else "diverged" for name in names)


def _recipes(runs: Figures, method: str) -> Iterator[tuple[str, Figures]]:
    for recipe, title in (("default", "our recipe"), ("paper", "as published")):
        if run := runs.get(f"{method} {recipe}"):
            yield title, run


class _Ablated:
    """One-to-many's raw decodes, each row against the default's seeds."""

    def __init__(self, scores: Figures) -> None:
        self._rows = {
            key.removeprefix("onetomany: "): row.get("raw", {})
            for key, row in scores.items()
            if key.startswith("onetomany: ")
        }
        self._seeds = [row for title, row in self._rows.items() if title.startswith("default")]
        self.default = {name: np.mean([s[name] for s in self._seeds]) for name in self._seeds[0]}

    def __getitem__(self, title: str) -> Figures:
        return self._rows[title]

    def gap(self, title: str, score: str) -> float:
        """The default less the row; 0 within three deviations of the seeds, or one point."""
        gap = self.default[score] - self._rows[title].get(score, 0)
        noise = 3 * np.std([seed[score] for seed in self._seeds], ddof=1)
        return float(gap) if abs(gap) > max(noise, 1) else 0.0

    def lower(self, title: str, score: str) -> str:
        return _if(gap > 0) if (gap := self.gap(title, score)) else _UNTOLD

    def higher(self, title: str, score: str) -> str:
        return _if(gap < 0) if (gap := self.gap(title, score)) else _UNTOLD

    def beside(self, title: str, *names: str) -> str:
        return f"{_of(self[title], *names)} against {_of(self.default, *names)}"


def lin(runs: Figures, ablations: Figures) -> Iterator[Claim]:
    rows = _Ablated(ablations)
    yield from _lin_diversity(runs, rows)
    yield Claim(
        "Tables 2, 4, 6, 7; Figures 8, 9",
        "People prefer its rewrites",
        "51.0% against 12.1% for CAE+noise, overall",
        _NO_PEOPLE,
        "`stx study`",
        NOT_TESTABLE,
    )
    yield from _lin_quality(runs)
    yield from _lin_ablations(rows)
    yield Claim(
        "Table 9",
        "It transfers between lyrics and novels",
        "Examples",
        "The corpora are not public.",
        "",
        NOT_TESTABLE,
    )
    yield Claim(
        "Table 10",
        "It fails on long sentences and new symbols",
        "Examples",
        "There is no figure to compare.",
        "",
        NOT_TESTABLE,
    )
    yield Claim(
        "Figures 1 to 3", "The architecture", "Diagrams", "They make no claim.", "", NOT_TESTABLE
    )


def _lin_diversity(runs: Figures, rows: _Ablated) -> Iterator[Claim]:
    orders = ("diversity_4", "diversity_3", "diversity_2")
    for recipe, run in _recipes(runs, "onetomany"):
        raw, like = run["raw"], run["like"]
        kept = raw["self_bleu_all"] >= _SLACK * 24.5  # or word salad would pass
        yield Claim(
            "Table 1",
            f"Diversity-4 / 3 / 2 on Yelp, with the content kept ({recipe})",
            "58.3 / 50.9 / 42.3, at self-BLEU 24.5",
            f"{_of(raw, *orders)}, at {_of(raw, 'self_bleu_all')}",
            _RAW,
            _if(kept and raw["diversity_4"] >= _SLACK * 58.29),
        )
        yield Claim(
            "Table 3",
            f"The code chooses the words: three times as often as by chance ({recipe})",
            "Examples",
            f"{like['with_example']:.1f}% of rewrites have the example's style word, against "
            f"{like['at_random']:.1f}%",
            "`reproduction.py`",
            _if(like["with_example"] > 3 * like["at_random"]),
        )
    for baseline, theirs in (("CAE+noise", "16.9"), ("BTS+noise", "48.4")):
        title = f"stand-in for {baseline}"
        yield Claim(
            "Table 1, appendix B",
            f"Codes give more diversity-4 than {baseline}",
            f"{theirs} against 58.3",
            f"Our stand-in: {rows.beside(title, 'diversity_4')}",
            _ABLATE.format("stand-in"),
            rows.lower(title, "diversity_4"),
        )
    yield Claim("Table 1", "Diversity-4 on Amazon", "46.3", _NO_AMAZON, "", NOT_TESTABLE)


def _lin_quality(runs: Figures) -> Iterator[Claim]:
    for recipe, run in _recipes(runs, "onetomany"):
        raw, first, last = run["raw"], run["validation"][0], run["validation"][-1]
        yield Claim(
            "Figure 4",
            f"High style and content at once: accuracy / self-BLEU ({recipe})",
            "82.6 / 24.5",
            _of(raw, "accuracy", "self_bleu"),
            _RAW,
            _if(raw["accuracy"] >= _SLACK * 82.64 and raw["self_bleu"] >= _SLACK * 24.5),
        )
        yield Claim(
            "Figure 5",
            f"Style comes first in training, and content 10 points later ({recipe})",
            "A curve",
            " to ".join(
                f"{_of(v, 'on_style', 'content_kept')} at step {v['step']:,}" for v in (first, last)
            ),
            "`train.py`",
            _if(first["on_style"] > first["content_kept"] <= last["content_kept"] - 10),
        )


def _lin_ablations(rows: _Ablated) -> Iterator[Claim]:
    both, theirs_full = ("accuracy", "content"), "82.6 / 83.1"
    for part, theirs in (("decoder", "63.8 / 42.5"), ("encoders", "81.4 / 81.5")):
        title = f"Table 5: shared {part}"
        yield Claim(
            "Table 5",
            f"Sharing the {part} hurts: style / content, decided by `joint`",
            f"{theirs} against {theirs_full}",
            rows.beside(title, *both),
            _ABLATE.format('"Table 5"'),
            rows.lower(title, "joint"),
        )
    for kept, theirs, lost in (
        ("reconstruction", "57.4 / 90.1", "accuracy"),
        ("back-translation", "31.2 / 45.9", "content"),
        ("classification", "75.3 / 20.7", "content"),
        ("reconstruction and back-translation", "61.4 / 90.1", "accuracy"),
        ("reconstruction and classification", "90.1 / 74.8", "content"),
        ("back-translation and classification", "100.0 / 42.5", "content"),
    ):
        title = f"Table 8: only {kept}"
        yield Claim(
            "Table 8",
            f"With only {kept}, {lost.replace('accuracy', 'style')} falls",
            f"{theirs} against {theirs_full}",
            rows.beside(title, *both),
            _ABLATE.format('"Table 8"'),
            rows.lower(title, lost),
        )
    for where, row, theirs in (
        ("Appendix E", "retrieved codes", "83.4 against 83.1"),
        ("Figures 6, 7", "retrieved in training", "Curves"),
    ):
        title = f"Appendix E: {row}"
        yield Claim(
            where,
            f"Content rises with {row.replace('retrieved in', 'retrieval in')}",
            theirs,
            rows.beside(title, "content"),
            _ABLATE.format('"Appendix E"'),
            rows.higher(title, "content"),
        )


def kim(runs: Figures) -> Iterator[Claim]:
    for recipe, run in _recipes(runs, "adaptive"):
        yield from (c._replace(claim=f"{c.claim} ({recipe})") for c in _kim_on_yelp(run))
    yield Claim(
        "Table 1",
        "Accuracy / BLEU on Amazon",
        "55.8 / 23.0, 62.4 / 21.0, 68.5 / 18.6",
        _NO_AMAZON,
        "",
        NOT_TESTABLE,
    )
    yield Claim(
        "Figures 1, 2", "The architecture", "Diagrams", "They make no claim.", "", NOT_TESTABLE
    )


def _reaches(curve: Sequence[Figures], accuracy: float, bleu: float) -> bool:
    return any(p["accuracy"] >= _SLACK * accuracy and p["bleu"] >= _SLACK * bleu for p in curve)


def _kim_on_yelp(run: Figures) -> Iterator[Claim]:
    curve, plain, stronger = run["curve"], run["no_style"], run["intensified"]
    yield Claim(
        "Table 1",
        "Accuracy / BLEU on Yelp, at three `w`",
        ", ".join(f"{accuracy} / {bleu}" for accuracy, bleu in KIM_CURVE),
        ", ".join(f"{_of(p, 'accuracy', 'bleu')} at {p['weight']:.3g}" for p in curve),
        "`evaluate.py --raw --weight W`",
        _if(all(_reaches(curve, *point) for point in KIM_CURVE)),
    )
    accuracies = [point["accuracy"] for point in (plain, *curve)]
    yield Claim(
        "Table 2",
        "A greater `w` changes the style more",
        "Examples",
        f"Accuracy {', '.join(f'{accuracy:.1f}' for accuracy in accuracies)}, from `w` = 0",
        "`evaluate.py --raw --weight W`",
        _if(bool((np.diff(accuracies) > 0).all())),
    )
    yield Claim(
        "Table 3",
        "A sentence's own style as the target intensifies it",
        "Examples",
        f"Of {stronger['lines']} mild sentences, the judge is surer of {stronger['surer']:.0f}% "
        f"and less sure of {stronger['less_sure']:.0f}%",
        "`reproduction.py`",
        _if(stronger["surer"] > 2 * stronger["less_sure"]),
    )
    yield Claim(
        "Table 4",
        "With no style it only reconstructs: accuracy under 15 / self-BLEU",
        "7.0 / 65.1",
        _of(plain, "accuracy", "self_bleu"),
        "`evaluate.py --raw --weight 0`",
        _if(plain["accuracy"] < 15 and plain["self_bleu"] >= _SLACK * 65.1),
    )
    crossed = run["crossings"]
    yield Claim(
        "Figure 3",
        "In two principal components, the styles lie apart and strength moves two in three across",
        "A picture",
        f"{', '.join(f'{share:.0f}%' for share in crossed)} on the other side at 0, 0.5 and 1",
        "`evaluate.py` draws it",
        _if(crossed[0] < 100 / 3 and crossed[-1] > 200 / 3),
    )
