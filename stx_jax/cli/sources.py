"""The options that say where a user's text is, for `stx check` and `stx train`."""

import argparse
from typing import TYPE_CHECKING

from stx_jax.errors import UsageError

if TYPE_CHECKING:
    from stx_jax.corpora.own_text import Source


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the input (default: utf-8)")


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the text").add_argument
    add("--style", action="append", default=[], metavar="NAME=FILE", help="once for each style")
    add("--aligned", action="store_true", help="line i of every file says the same thing")
    add("--pairs", metavar="FILE", help="a table of two columns, whose headers name the styles")
    add("--table", metavar="FILE", help="CSV, TSV or JSON lines")
    add("--tfds", metavar="NAME", help="a TensorFlow Datasets dataset")
    add("--text-column", metavar="NAME")
    add("--style-column", metavar="NAME")
    add(
        "--label",
        action="append",
        default=[],
        metavar="STYLE=VALUE,...",
        help="the values of the style column that make a style; other rows are skipped",
    )
    add("--data", metavar="DIR", help="a folder with its own splits, kept as they are")
    add_encoding(parser)


def read_source(args: argparse.Namespace) -> "Source":
    from stx_jax.corpora.own_text import Source

    labels = by_name("--label", args.label, "bad=1,2")
    return Source(
        styles=by_name("--style", args.style, "formal=a.txt") or None,
        table=args.table,
        text_column=args.text_column,
        style_column=args.style_column,
        labels={style: values.split(",") for style, values in labels.items()} or None,
        data=args.data,
        tfds=args.tfds,
        aligned=args.aligned,
        encoding=args.encoding,
        pairs=args.pairs,
    )


def by_name(
    flag: str, arguments: list[str], example: str, may_be_empty: bool = False
) -> dict[str, str]:
    named: dict[str, str] = {}
    for argument in arguments:
        name, _, value = argument.partition("=")
        if not name.strip() or not (value or may_be_empty):
            raise UsageError(
                f"{flag} {argument!r} needs a name and a value, as in {flag} {example}."
            )
        if name.strip() in named:
            raise UsageError(f"{flag} names {name!r} twice. Give each style once.")
        named[name.strip()] = value
    return named
