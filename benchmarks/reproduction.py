"""Runs what both papers' claims need, and rebuilds the tables of docs/research/reproduction.md.

Run it again to resume.
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from stx_jax import storage
from stx_jax.cli.console import at_least, command
from stx_jax.corpora.layouts import read_folder
from stx_jax.evaluation.tables.files import markdown_grid
from stx_jax.formats.readers import read_lines

import ablations
import claims
import paper_runs
from ablation_rows import BUDGETS, PAPERS_ROWS
from results import replace_section
from tasks import Figures, measured

PAGE = Path(__file__).parents[1] / "docs" / "research" / "reproduction.md"
_COLUMNS = {
    "accuracy": "Accuracy",
    "bleu": "BLEU",
    "self_bleu": "Self-BLEU",
    "perplexity": "Perplexity",
    "diversity_4": "Diversity-4",
    "share_on_style": "Accuracy of all draws",
    "self_bleu_all": "Self-BLEU of all draws",
}
_DECODES = {"raw": "raw", "default": "default", "strength_1": "strength 1"}
_ABLATION_LINES = 200


def runs_table(runs: Figures) -> str:
    def cell(scores: Figures, name: str) -> str:
        if scores.get(name) is None:
            return ""
        low, high = scores["intervals"][name]
        return f"{scores[name]:.1f} <sub>{low:.1f}–{high:.1f}</sub>"

    body = [
        [f"`{name.replace(' ', '`, `')}`, {run['steps']:,} steps" * (decode == "raw"), title]
        + [cell(run[decode], column) for column in _COLUMNS]
        for name, run in sorted(runs.items())
        for decode, title in _DECODES.items()
        if decode in run
    ]
    machines = "; ".join(sorted({run["hardware"] for run in runs.values()}))
    return f"{markdown_grid(['Run', 'Decode', *_COLUMNS.values()], body)}\nOn {machines}.\n"


def claims_table(found: Iterable[claims.Claim]) -> str:
    headings = ["Where", "Claim", "Theirs", "Ours", "Command", "Verdict"]
    return markdown_grid(headings, map(list, found)).replace("--:", "---")


def rebuild(args: argparse.Namespace) -> None:
    page = "".join(f"{line}\n" for line in read_lines(args.page))
    for name in (args.preset, "lin", "kim", "ablations"):
        replace_section(page, name, "")  # refuses another page now, and not in an hour
    folder, corpus = args.workdir / args.preset, read_folder(args.data).fingerprint
    tasks = paper_runs.tasks(args.data, folder, args.preset, ["default", *["paper"] * args.paper])
    runs = measured(tasks, folder / "scores.json", {"corpus": corpus}, args.jobs)
    ablated = ablations.ablate(
        PAPERS_ROWS,
        *(args.data, args.workdir / f"ablations_{args.ablations}", args.ablations),
        *(_ABLATION_LINES, args.jobs),
    )
    tables = [ablations.table(ablated, method) for method in ("onetomany", "adaptive")]
    made_with = (
        f"From `--preset {args.preset} --ablations {args.ablations}{' --paper' * args.paper}`.\n\n"
    )
    sections = {
        args.preset: runs_table(runs),
        "lin": made_with + claims_table(claims.lin(runs, ablated)),
        "kim": claims_table(claims.kim(runs)),
        "ablations": "\n".join(
            [*tables, f"The `{args.ablations}` budget, on {ablated['hardware']}.\n"]
        ),
    }
    for name, text in sections.items():
        page = replace_section(page, name, text)
    storage.write_text(args.page, page)
    print(f"Rebuilt {args.page}.")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="the Yelp corpus's folder")
    add("--workdir", type=Path, default="runs/reproduction", help="(default: %(default)s)")
    add("--preset", choices=("small", "full"), default="small", help="(default: %(default)s)")
    add(
        "--ablations",
        choices=BUDGETS,
        default="reduced",
        help="their budget (default: %(default)s)",
    )
    add("--paper", action="store_true", help="also train both `paper` recipes")
    add("--jobs", type=at_least(1), default=1, help="runs at once, for a GPU (default: 1)")
    add("--page", type=Path, default=PAGE, help="docs/research/reproduction.md, or a copy of it")
    with command():
        rebuild(parser.parse_args(arguments))


if __name__ == "__main__":
    main()
