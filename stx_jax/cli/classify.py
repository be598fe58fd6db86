"""Give each line's style and its probability."""

import argparse

from stx_jax.cli.console import for_output
from stx_jax.cli.streams import add_input_arguments, input_lines, ready_chunks
from stx_jax.cli.tables import add_table_arguments, check_table_arguments, write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, "text: the style, a tab and its probability; jsonl: every style's")
    add_table_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from stx_jax.api.model import load
    from stx_jax.formats.table_writer import json_line

    check_table_arguments(args)
    if args.table:
        added = {"style": str, "probability": float}
        classify = load(args.model).classify
        for _ in write_table(args, classify, added, lambda c: [c.style, round(c.probability, 4)]):
            pass
        return
    lines, model = input_lines(args), load(args.model)
    for chunk in ready_chunks(lines):
        for line, found in zip(chunk, model.classify(chunk), strict=True):
            if args.format == "jsonl":
                print(json_line({"source": line, **found._asdict()}))
            else:
                print(for_output(f"{found.style}\t{found.probability:.3f}") if found.style else "")
        print(end="", flush=True)
