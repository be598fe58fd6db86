"""Rebuilds the generated tables of docs/research/results.md, and leaves the rest alone."""

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from stx_jax import storage
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.layouts import read_folder
from stx_jax.errors import UsageError, unknown
from stx_jax.evaluation import ratings, systems
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.scoring import Scorer, Table
from stx_jax.evaluation.split import Outputs
from stx_jax.evaluation.tables import cells
from stx_jax.evaluation.tables.files import markdown_grid, to_markdown
from stx_jax.formats.readers import read_lines
from stx_jax.run.directory import RunDirectory

PAGE = Path(__file__).parents[1] / "docs" / "research" / "results.md"
FOLDERS = {"yelp": "yelp", "amazon": "li2018/amazon", "captions": "li2018/imagecaption"}
PARTS = {"style_probability": "fastText's probability", "chrf": "chrF with the source"}
PARTS["style_and_chrf"] = "Style reached × chrF"
Runs = dict[str, list[Outputs]]


def published(folder: Path, corpus: Corpus) -> Runs:
    files = (folder / "published").glob("*.*")
    return {
        name: [read_published(folder / "published" / name, corpus)]
        for name in sorted({file.name.partition(".")[0] for file in files} - {""})
    }


def read_published(stem: Path, corpus: Corpus) -> Outputs:
    if not Path(f"{stem}.0").exists():
        return systems.read_system(f"{stem}.{{style}}.txt", corpus, corpus.directions, corpus.test)
    # One of Li et al.'s systems skips a sentence. Their files name each source, so it can be
    # counted as a failure where a plain file would have to be refused.
    outputs = {}
    for label, direction in enumerate(corpus.directions):
        rows = [line.split("\t") for line in read_lines(f"{stem}.{label}")]
        by_source = {row[0].strip(): row[1] for row in rows}
        outputs[direction] = [[by_source.get(line, "")] for line in corpus.test[direction[0]]]
    return outputs


def own_runs(arguments: Sequence[str], corpora: Mapping[str, Corpus]) -> dict[str, Runs]:
    runs: dict[str, Runs] = {name: {} for name in corpora}
    for argument in arguments:
        label, _, directory = argument.partition("=")
        corpus_name, _, name = label.rpartition(":")
        if not name or not directory:
            raise UsageError(f"--run {argument!r} is not NAME=RUN_DIR. Try --run editor=runs/a.")
        if (corpus_name := corpus_name or "yelp") not in corpora:
            raise unknown("corpus", corpus_name, corpora)
        corpus, run = corpora[corpus_name], RunDirectory(directory)
        folders = {name: run.scores("test", raw=False)}
        if (raw := run.scores("test", raw=True)).exists():
            folders[f"{name} (raw)"] = raw
        for row, folder in folders.items():
            pattern = f"{folder}/outputs.{{style}}.txt"
            outputs = systems.read_system(pattern, corpus, corpus.directions, corpus.test)
            runs[corpus_name].setdefault(row, []).append(outputs)
    return runs


def add_outside_scores(
    table: Table, corpus: Corpus, runs: Runs, names: Sequence[str], judges: OutsideJudges
) -> None:
    """Scores the named systems again, or all of them, with the outside judges too."""
    scorer = Scorer(corpus, outside=judges)
    fixed: Runs = {
        "copy": [{d: corpus.test[d[0]] for d in corpus.directions}],
        "human": [{d: sets[0] for d, sets in corpus.references.items()}],
    }
    for name in table["systems"]:
        if not names or name in names:
            seeds = (fixed | runs)[name]
            table["systems"][name] = (
                scorer.table({name: seeds})["systems"][name] if seeds[1:] else scorer.score(*seeds)
            )
    table["signature"] = scorer.signature()
    table["warnings"] += filter(
        None, [judges.label_mismatch(corpus.styles), judges.embedder_failure]
    )


def correlation_table(corpus: Corpus, path: Path, outside: OutsideJudges | None) -> str:
    rated = ratings.read_ratings(path)
    rhos = ratings.correlations(corpus, rated, outside)
    body = [
        [title, *(f"{rho:.2f}" for rho in rhos[name].values())]
        for name, title in (cells.TITLES | PARTS).items()
        if name in rhos
    ]
    headings = ["Score", "Style rating", "Content rating", "Grammar rating", "Lowest of the three"]
    return (
        markdown_grid(headings, body) + f"\nSpearman's correlation over {len(rated):,} outputs.\n"
    )


def full_table(table: Table, others: Runs) -> str:
    """Our rows first, and then the others from the best down."""
    scores = table["systems"]
    ranked = sorted(others, key=lambda s: (-scores[s].get("sound", 0), -scores[s]["joint"]))
    order = [system for system in scores if system not in others] + ranked
    return to_markdown(table | {"systems": {system: scores[system] for system in order}})


def sound_table(table: Table) -> str:
    found = [(row.system, row.cell("sound")) for row in cells.rows(table) if "sound" in row.scores]
    found.sort(key=lambda entry: -(entry[1].value or 0))
    body = [[system, f"{cell.text} <sub>{cell.interval_text}</sub>"] for system, cell in found]
    return markdown_grid(["System", "Sound"], body) + f"\nSignature: `{table['signature']}`\n"


def replace_section(page: str, name: str, text: str) -> str:
    start, end = f"<!-- generated: {name} -->", f"<!-- end: {name} -->"
    if not (match := re.search(f"{start}.*?{end}", page, re.DOTALL)):
        raise UsageError(f"The page has no place for {name}. Add the lines {start} and {end}.")
    return f"{page[: match.start()]}{start}\n\n{text}\n{end}{page[match.end() :]}"


def rebuild(args: argparse.Namespace) -> None:
    folders = {name: args.data / folder for name, folder in FOLDERS.items()}
    corpora = {name: read_folder(folder) for name, folder in folders.items() if folder.is_dir()}
    if not corpora:
        raise UsageError(f"{args.data} has no corpus. It must hold {', '.join(FOLDERS.values())}.")
    if args.only_sound and args.outside is None:
        raise UsageError("--only-sound needs --outside.")
    ours = own_runs(args.run, corpora)
    others = {name: published(folders[name], corpus) for name, corpus in corpora.items()}
    known = sorted({"copy", "human"}.union(*ours.values(), *others.values()))
    for name in set(args.outside or ()).difference(known):
        raise unknown("system", name, known)
    sections = {}
    for name, corpus in corpora.items():
        for taken in ours[name].keys() & {"copy", "human", *others[name]}:
            raise UsageError(f"{taken!r} is already a row of the {name} table. Rename the run.")
        runs = ours[name] | others[name]
        if args.only_sound:
            if name not in args.outside_on:
                continue
            runs = {system: runs[system] for system in args.outside or runs if system in runs}
        table = Scorer(corpus).table(runs)
        outside = OutsideJudges() if args.outside is not None and name in args.outside_on else None
        if outside:
            add_outside_scores(table, corpus, runs, args.outside, outside)
        if args.only_sound:
            sections[f"{name} sound"] = sound_table(table)
        else:
            sections[name] = full_table(table, others[name])
        if (rated := folders[name] / "human_ratings.tsv").exists():
            sections[f"{name} ratings"] = correlation_table(corpus, rated, outside)
    page = "".join(f"{line}\n" for line in read_lines(args.page))
    for name, text in sections.items():
        page = replace_section(page, name, text)
    storage.write_text(args.page, page)
    print(f"Rebuilt {', '.join(sections)} in {args.page}.", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help=f"holds {', '.join(FOLDERS.values())}")
    add("--run", action="append", default=[], metavar="[CORPUS:]NAME=RUN_DIR", help="default: yelp")
    add("--outside", nargs="*", metavar="SYSTEM", help="outside judges for these, or for all")
    add("--outside-on", nargs="+", choices=FOLDERS, default=["yelp"], help="default: yelp")
    add("--only-sound", action="store_true", help="rebuild the tables that have `sound` alone")
    add("--page", type=Path, default=PAGE)
    try:
        rebuild(parser.parse_args(arguments))
    except UsageError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
