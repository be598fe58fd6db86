"""Scores systems from their output files. This is `stx score` and `stx_jax.score`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

from etils import epath

from stx_jax import storage
from stx_jax.corpora.corpus import Corpus, Direction
from stx_jax.corpora.layouts import read_folder
from stx_jax.corpora.pairing import read_outputs
from stx_jax.errors import UsageError, option, unknown
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.scoring import Scorer, Table
from stx_jax.evaluation.split import Outputs, Split
from stx_jax.evaluation.tables.cells import described
from stx_jax.formats.readers import read_lines
from stx_jax.formats.spreadsheets import unguarded
from stx_jax.run.seeds import runs_in, scores_folder

System: TypeAlias = epath.PathLike | Outputs  # a pattern of file names, or the outputs themselves


def score(
    data: epath.PathLike | Corpus,
    systems: Mapping[str, System | Sequence[System]],
    *,
    source: str | None = None,
    target: str | None = None,
    split: Literal["test", "dev"] = "test",
    compare: Sequence[tuple[str, str]] = (),
    outside: OutsideJudges | bool | None = None,
    encoding: str = "utf-8",
) -> Table:
    """The table of `systems` on the corpus in the folder `data`, as `stx score --json` prints it.

    A system is a pattern such as "out.{style}.txt", or its outputs by (source, target) style.
    A list of either is one system run with several seeds.
    """
    corpus = data if isinstance(data, Corpus) else read_folder(data, encoding)
    directions = select_directions(corpus, source, target)
    sources = Split(corpus, split).sources

    def read(system: System) -> Outputs:
        if not isinstance(system, Mapping):
            return read_system(system, corpus, directions, sources, encoding)
        left_out = set(corpus.directions).difference(directions)
        return {key: lines for key, lines in system.items() if key not in left_out}

    outputs = {
        name: [read(runs)] if isinstance(runs, str | os.PathLike | Mapping) else [*map(read, runs)]
        for name, runs in systems.items()
    }
    judges = OutsideJudges() if outside is True else outside or None
    return Scorer(corpus, split, judges).table(outputs, compare)


def select_directions(corpus: Corpus, source: str | None, target: str | None) -> list[Direction]:
    for style in (source, target):
        if style is not None and style not in corpus.styles:
            raise unknown("style", style, corpus.styles)
    if source is not None and source == target:
        raise UsageError(
            f"{option('source')} and {option('target')} are both {source!r}. "
            "Name two different styles."
        )
    return [d for d in corpus.directions if source in (None, d[0]) and target in (None, d[1])]


def read_system(
    pattern: epath.PathLike,
    corpus: Corpus,
    directions: Sequence[Direction],
    sources: Mapping[str, Sequence[str]],
    encoding: str = "utf-8",
) -> Outputs:
    """Reads the file that `pattern` names for each direction."""
    paths = {
        direction: _file_name(os.fspath(pattern), direction, corpus) for direction in directions
    }
    if len(set(paths.values())) < len(paths):
        wanted = "{style}" if len(corpus.styles) == 2 else "{style} and {target}"
        raise UsageError(
            f"{pattern} names the same file for different directions. "
            f"Put {wanted} in it, or choose one direction with {option('source')} and "
            f"{option('target')}."
        )
    return {d: read_rewrites(path, sources[d[0]], encoding) for d, path in paths.items()}


def read_rewrites(
    path: epath.PathLike, sources: Sequence[str], encoding: str = "utf-8"
) -> list[list[str]]:
    """The tab-separated rewrites of each source, or the one in Li et al.'s form."""
    rows = [line.split("\t") for line in read_lines(path, encoding)]
    # Rewrites that start with a copy of the source resemble Li's form, but that ends in a label.
    if len(rows) == len(sources) and any(len(row) > 2 and not row[2].isdigit() for row in rows):
        return unguarded(rows, path)
    return unguarded([line.split("\t") for line in read_outputs(path, sources, encoding)], path)


def run_patterns(arguments: Iterable[str], split: str, raw: bool = False) -> list[str]:
    """NAME=PATTERN for each NAME=RUN, or for each of its seeds."""
    patterns, first_settings = [], dict[str, str]()
    for name, path in _named(arguments, "run", "NAME=RUN", "mine=runs/mine"):
        for run in runs_in(path):
            folder = scores_folder(run, split, raw)
            options = [option("workdir", run), option("split", split), *[option("raw")] * raw]
            again = f"`stx evaluate {' '.join(options)}`"
            if not any(folder.glob("outputs.*.txt")):
                raise UsageError(f"{run} has no {split} outputs. Make them with {again}.")
            metrics = folder / "metrics.json"
            rewriting = storage.read_json(metrics).get("rewriting", {}) if metrics.exists() else {}
            if rewriting.get("limit"):
                raise UsageError(
                    f"{run} was evaluated with {option('limit')}. Run {again} without it."
                )
            settings = described(rewriting)
            if settings and first_settings.setdefault(name, settings) != settings:
                raise UsageError(
                    f"{run} was evaluated with {settings}, but another run of {name} with "
                    f"{first_settings[name]}. Evaluate them alike, as by {again}."
                )
            patterns.append(f"{name}={folder}/outputs.{{style}}.txt")
    return patterns


def parse_systems(arguments: Iterable[str]) -> dict[str, list[str]]:
    """The patterns of each name in NAME=PATTERN arguments."""
    systems: dict[str, list[str]] = {}
    for name, pattern in _named(arguments, "system", "NAME=PATTERN", "mine=outputs.{style}.txt"):
        systems.setdefault(name, []).append(pattern)
    return systems


def _named(arguments: Iterable[str], of: str, form: str, example: str) -> Iterator[tuple[str, str]]:
    for argument in arguments:
        name, _, value = argument.partition("=")
        if not name.strip() or not value:
            raise UsageError(f"{option(of)} {argument!r} is not {form}. Write it as in {example}.")
        yield name, value


def _file_name(pattern: str, direction: Direction, corpus: Corpus) -> str:
    def spelled(source: object, target: object) -> str:
        return pattern.replace("{style}", str(source)).replace("{target}", str(target))

    by_name = spelled(*direction)
    others = [spelled(*map(corpus.styles.index, direction))]  # Li et al. number their styles
    if "{target}" not in pattern:  # a run's files, when it has more than two styles
        others.append(spelled(corpus.direction_name(direction), None))
    found = (name for name in [by_name, *others] if epath.Path(name).expanduser().exists())
    try:
        return next(found, by_name)
    except OSError:  # reading it will say what is wrong
        return by_name
