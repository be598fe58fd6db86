"""Score a run on its corpus, and write its outputs and its report.

--config.decode.FIELD=VALUE and --config.rewrite.FIELD=VALUE change how it rewrites.
"""

import argparse
import dataclasses
import sys
from typing import Any

from stx_jax.cli.console import at_least, keep_compiled_code


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--workdir", required=True, help="the run directory, or a folder of seeds")
    add("--split", choices=("test", "dev"), default="test", help="tune on dev (default: test)")
    add("-n", type=int, default=5, help="rewrites of each line, for diversity (default: 5)")
    add("--limit", type=at_least(1), metavar="LINES", help="only the first lines of each style")
    add(
        "--sample",
        type=at_least(0),
        default=100,
        metavar="LINES",
        help="of each style, for the dial's curve and unranked draws; 0 skips them (default: 100)",
    )
    add("--from", dest="source", metavar="STYLE", help="only this source style")
    add("--to", dest="target", metavar="STYLE", help="only this target style")
    add("--strength", type=float, help="from 0 to 1 (default: the least that reaches the style)")
    add("--weight", type=float, metavar="W", help="the adaptive method's raw w")
    add(
        "--raw",
        action="store_true",
        help="the method's own single decode: no ranking, retries or pruning",
    )
    add("--outside", action="store_true", help="add sound, and the pretrained judges' scores")
    add(
        "--system", action="extend", nargs="+", default=[], metavar="NAME=PATTERN", help="baselines"
    )
    add("--overlay", action="extend", nargs="+", default=[], metavar="RUN", help="more curves")
    add("--out", metavar="DIR", help="where to write (default: WORKDIR/eval, then dev/, then raw/)")


def run(args: argparse.Namespace) -> None:
    from stx_jax.api.evaluate import Evaluation, evaluate
    from stx_jax.evaluation.systems import parse_systems
    from stx_jax.run.seeds import runs_in

    keep_compiled_code()
    same = ("split", "n", "limit", "sample", "source", "target", "strength", "weight", "outside")
    asked = Evaluation(
        **{name: getattr(args, name) for name in same},
        systems=parse_systems(args.system),
        overlay=args.overlay,
        config=args.overrides,
        raw=args.raw,
    )
    runs = runs_in(args.workdir)
    for workdir in runs:
        out = args.out and (f"{args.out}/{workdir.name}" if runs[1:] else args.out)
        _show(*evaluate(str(workdir), dataclasses.replace(asked, out=out)))
    if runs[1:] and not args.out:
        options = f"--run NAME={args.workdir} --split {args.split}{' --raw' * args.raw}"
        print(f"For one row of all the seeds: stx score --data DIR {options}", file=sys.stderr)


def _show(table: dict[str, Any], folder: object) -> None:
    from stx_jax.evaluation.tables.terminal import print_table

    print_table(table, directions=len(table["systems"]["copy"]["directions"]) > 2)
    if (draws := table.get("unranked_draws")) and "level" not in table:  # a raw row has them
        scores = " / ".join(f"{draws[f'diversity_{order}']:.1f}" for order in (4, 3, 2))
        print(f"Diversity-4 / 3 / 2 between unranked draws, on {draws['lines']} lines: {scores}")
    if points := table.get("strengths"):
        dial = ", ".join(f"{point['accuracy']:.1f} at {point['strength']:g}" for point in points)
        print(f"Accuracy by strength, on {points[0]['lines']} lines: {dial}")
    print(f"Wrote metrics.json, report.html and the outputs to {folder}", file=sys.stderr)
