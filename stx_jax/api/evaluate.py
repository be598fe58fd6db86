"""Scores a run on its corpus, and writes its outputs, its metrics and its report."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from etils import epath

from stx_jax import storage
from stx_jax.api import curves
from stx_jax.api.claims import PLAN
from stx_jax.api.model import load_rewriter
from stx_jax.corpora.builtin import load_corpus
from stx_jax.corpora.corpus import Corpus, Direction
from stx_jax.corpora.layouts import read_folder
from stx_jax.errors import UsageError, option, unknown
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.report.contents import Report, ShownRewrite
from stx_jax.evaluation.report.kept import kept_points
from stx_jax.evaluation.report.page import write_pictures, write_report
from stx_jax.evaluation.scoring import Scorer, Table
from stx_jax.evaluation.systems import read_system, select_directions
from stx_jax.formats.spreadsheets import guarded_tsv
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.results import Result
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.directory import RunDirectory

_log = logging.getLogger(__name__)
_JUDGES = {"accuracy": "judge", "outside_accuracy": "outside judge"}


@dataclasses.dataclass(frozen=True)
class Evaluation:
    split: Literal["test", "dev"] = "test"
    n: int = 5  # rewrites of each line, for diversity
    limit: int | None = None  # lines of each style
    sample: int = 100  # lines of each style for the pictures and the unranked draws; 0 skips them
    source: str | None = None
    target: str | None = None
    strength: float | None = None
    weight: float | None = None
    outside: bool = False
    systems: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    overlay: Sequence[str] = ()  # other runs, for the training curves
    config: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    out: str | None = None
    raw: bool = False  # the method's own single decode


def evaluate(workdir: str, asked: Evaluation) -> tuple[Table, epath.Path]:
    """The table, and the folder that the files went to."""
    directory, config = RunDirectory(workdir), dict(asked.config)
    data_path = config.pop("data.path", "")
    rewriter, settings = load_rewriter(workdir, config, asked.raw)
    system = f"{settings.method} (raw)" if asked.raw else settings.method
    base = Options(rewriter.styles[0], strength=asked.strength, n=asked.n, weight=asked.weight)
    base.check(settings.method, rewriter.styles)
    is_run = directory.manifest() is not None
    if not (is_run or asked.out):
        raise UsageError(
            f"{directory.name} is no training run. Say where its scores go, with {option('out')}."
        )
    corpus = _corpus_of(directory, data_path, rewriter.styles)
    directions = select_directions(corpus, asked.source, asked.target)
    scorer = Scorer(corpus, asked.split, OutsideJudges() if asked.outside else None, asked.limit)
    all_lines = getattr(corpus, asked.split)
    baselines = {
        name: [read_system(pattern, corpus, directions, all_lines) for pattern in patterns]
        for name, patterns in asked.systems.items()
    }
    overlaid = [curves.training_curve(RunDirectory(run), scorer) for run in asked.overlay]

    best: dict[Direction, list[Result]] = {}
    outputs: dict[Direction, list[list[str]]] = {}
    for source, target in directions:
        lines = scorer.sources[source]
        _log.info("Rewriting %d %s lines from %s to %s", len(lines), asked.split, source, target)
        options = dataclasses.replace(base, to=target, source=source, every_line=True)
        rewrite = _drawn if asked.raw else _ranked
        best[source, target], outputs[source, target] = rewrite(rewriter, lines, options)
    table = scorer.table({system: outputs, **baselines})
    table["rewriting"] = {
        "recipe": getattr(settings, "recipe", "default"),
        **{name: getattr(asked, name) for name in ("strength", "weight", "limit")},
        **config,
    }
    if asked.raw:
        table["level"] = next(iter(rewriter.levels(base)), None)
    folder = epath.Path(asked.out or directory.scores(asked.split, asked.raw))
    for direction, rewrites in outputs.items():
        _write_outputs(folder, corpus, direction, rewrites)

    bests = [(result, direction) for direction, results in best.items() for result in results]
    judged = zip(bests, scorer.by_line(outputs), strict=True)
    shown = [_shown(*line, scores) for line, scores in judged]
    if kept := kept_points(shown):
        table["kept"] = kept
    contents = Report(
        title=f"{directory.path.name} on {asked.split}",
        table=table,
        system=system,
        split=asked.split,
        curves=[curves.training_curve(directory, scorer), *overlaid] if is_run else overlaid,
        rewrites=shown,
    )
    if asked.sample:
        _log.info("Turning the dial")
        few = Scorer(corpus, asked.split, limit=min(asked.sample, asked.limit or asked.sample))
        strengths = curves.strength_curve(rewriter, few, directions)
        table["strengths"] = list(map(vars, strengths))
        latents = curves.latents(rewriter, few, directions)
        contents = dataclasses.replace(contents, strengths=strengths, latents=latents)
        if rewriter.writer.one_draw:
            one_draw = {**config, **rewriter.writer.one_draw}
            unranked = rewriter if asked.raw else load_rewriter(workdir, one_draw, raw=True)[0]
            table["unranked_draws"] = curves.unranked_diversity(unranked, few, directions)
    storage.write_json(folder / "metrics.json", table)
    write_report(folder / "report.html", contents)
    write_pictures(folder, contents)
    return table, folder


def _ranked(
    rewriter: Rewriter, lines: Sequence[str], options: Options
) -> tuple[list[Result], list[list[str]]]:
    """Each line's best rewrite, and its distinct rewrites with that one first."""
    first = several = rewriter.rewrite(lines, options)
    if options.n > 1 and not rewriter.writer.draws:  # or its first is the same for every n
        first = rewriter.rewrite(lines, dataclasses.replace(options, n=1))
    return first, [
        list(dict.fromkeys(r.text for r in one.rewrites + many.rewrites))[: options.n]
        for one, many in zip(first, several, strict=True)
    ]


def _drawn(
    rewriter: Rewriter, lines: Sequence[str], options: Options
) -> tuple[list[Result], list[list[str]]]:
    """Draws that agree all count. A method that draws nothing at random decodes once."""
    count = options.n if rewriter.writer.one_draw else 1
    results = rewriter.rewrite(lines, dataclasses.replace(options, n=count))
    return results, [[rewrite.text for rewrite in result.rewrites] for result in results]


def _corpus_of(directory: RunDirectory, path: str, styles: Sequence[str]) -> Corpus:
    manifest = directory.manifest()
    if manifest is None or PLAN in manifest:
        if not path:
            raise UsageError(
                f"{directory.name} has no corpus to be scored on. Give a folder of text in its "
                f"styles as {option('config.data.path')}."
            )
        corpus = read_folder(path)
        for style in (style for style in corpus.styles if style not in styles):
            raise unknown("style", style, styles)
        return corpus
    data = manifest["config"]["data"]
    if directory.corpus.exists() and not path:
        directory.corpus_files().verify()
        corpus = read_folder(directory.corpus)
    else:
        corpus = load_corpus(data["name"], path or data["path"])
    if corpus.fingerprint != manifest["corpus"]:
        raise UsageError(
            f"{directory.name} was trained on other text than "
            f"{path or data['path'] or data['name']} now holds. "
            f"Give its corpus's folder as {option('config.data.path')}."
        )
    return corpus


def _write_outputs(
    folder: epath.Path, corpus: Corpus, direction: Direction, rewrites: list[list[str]]
) -> None:
    # Scoring hides the numbers by itself, and people who read the files need them.
    name, form = corpus.direction_name(direction), corpus.form._replace(number_token="")
    if form.tokenised:
        rewrites = [list(map(form.normalise, line)) for line in rewrites]
    rewrites = [[text.replace("\t", " ") for text in line] for line in rewrites]
    storage.write_text(folder / f"outputs.{name}.txt", "".join(f"{r[0]}\n" for r in rewrites))
    storage.write_text(folder / f"rewrites.{name}.tsv", guarded_tsv(rewrites))


def _shown(result: Result, direction: Direction, scores: Mapping[str, float]) -> ShownRewrite:
    best = result.rewrites[0]
    edits = [(edit.start, edit.end, edit.replacement) for edit in best.edits]
    found = result.source, best.text, edits, result.status, best.style_score
    verdicts = {judge: bool(scores[name]) for name, judge in _JUDGES.items() if name in scores}
    return ShownRewrite(
        *found, *direction, best.confidence, best.flags, scores.get("sound"), verdicts
    )
