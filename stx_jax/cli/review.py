"""Say how likely any system's rewrites are to be sound, as one JSON object a line."""

import argparse

from stx_jax.cli.console import keep_compiled_code
from stx_jax.cli.sources import add_encoding
from stx_jax.cli.streams import opened, progress_bar
from stx_jax.errors import UsageError

_CHUNK = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="RUN", help="a run directory or an exported folder, with a critic")
    add("sources", metavar="SOURCES", help="one text a line")
    add("rewrites", metavar="REWRITES", help="line by line with SOURCES; - is standard input")
    add("--to", required=True, metavar="STYLE", help="the style that they were rewritten into")
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from stx_jax.api.model import load
    from stx_jax.formats.table_writer import json_line
    from stx_jax.formats.tables import prose_lines

    keep_compiled_code()
    model = load(args.model)
    model.review([], [], args.to)  # refuses a wrong style or no critic before any pipe is read
    sources, rewrites = (
        list(prose_lines(opened(name), args.encoding)) for name in (args.sources, args.rewrites)
    )
    shorter = min(len(sources), len(rewrites))
    if any(line.strip() for line in sources[shorter:] + rewrites[shorter:]):
        raise UsageError(
            f"{args.sources} has {len(sources):,} lines and {args.rewrites} has "
            f"{len(rewrites):,}. Give one rewrite for each source, on the same line."
        )
    rewrites = (rewrites + [""] * len(sources))[: len(sources)]
    with progress_bar(sources.__len__) as advance:
        for start in range(0, len(sources), _CHUNK):
            chunk = sources[start : start + _CHUNK], rewrites[start : start + _CHUNK]
            for source, rewrite, review in zip(*chunk, model.review(*chunk, args.to), strict=True):
                print(json_line({"source": source, "rewrite": rewrite, **review._asdict()}))
            print(end="", flush=True)
            advance(len(chunk[0]))
