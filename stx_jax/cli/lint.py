"""Report the sentences of files that are outside a style, and change nothing.

The status is 0 with no findings, 1 with findings and 2 for a mistake in the command.
--config.decode.FIELD=VALUE and --config.rewrite.FIELD=VALUE change how suggestions are made.
"""

import argparse
import dataclasses
import logging
import sys
from typing import TYPE_CHECKING

from stx_jax.cli.console import keep_compiled_code
from stx_jax.cli.documents import markup_by_name
from stx_jax.cli.sources import add_encoding
from stx_jax.cli.streams import opened
from stx_jax.errors import UsageError
from stx_jax.text.printable import printable

if TYPE_CHECKING:
    from stx_jax.rewriting.linting import Finding

# As GitHub's runner decodes a workflow command's message, and its properties.
_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="RUN", help="a ready-made model, a run, an export or hf://OWNER/NAME")
    add("files", nargs="+", metavar="FILE", help="text or documents; - is standard input")
    add("--style", required=True, help="the style that the files should be in")
    add("--format", choices=tuple(_FORMATS), default="text", help="github writes annotations")
    add(
        "--threshold",
        type=float,
        metavar="P",
        help="report a sentence whose probability of the style is lower; a higher one finds more",
    )
    add(
        "--markup",
        choices=("markdown", "mdx", "html", "email", "none"),
        help="of every file (default: by its ending); none reads it as lines",
    )
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from stx_jax.api.model import load
    from stx_jax.formats.documents.markups import read_document

    markups = {name: args.markup or markup_by_name(name) for name in args.files}
    texts = {n: read_document(opened(n), kind, args.encoding).text for n, kind in markups.items()}
    keep_compiled_code()
    model, count = load(args.model, args.overrides), 0
    model.lint("", args.style, threshold=args.threshold)  # a bad option is no file's fault
    for name, text in texts.items():
        try:
            findings = model.lint(text, args.style, markup=markups[name], threshold=args.threshold)
        except UsageError as error:
            raise UsageError(f"{name}: {error.message}") from error
        for finding in findings:
            print(_FORMATS[args.format](name, args.style, finding), flush=True)
        count += len(findings)
    logging.getLogger(__name__).info(
        "%s in %s.", _counted(count, "finding"), _counted(len(texts), "file")
    )
    if count:
        sys.exit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _message(style: str, finding: "Finding") -> list[str]:
    advice = "No suggestion." if finding.suggestion is None else f'Try: "{finding.suggestion}"'
    doubts = f" ({'; '.join(finding.flags)})" if finding.flags else ""
    return [printable(f'Not {style}: "{finding.sentence}"'), printable(advice + doubts)]


def _as_text(name: str, style: str, finding: "Finding") -> str:
    """Escaped in a pipe too, since a hook's runner passes it on to a terminal."""
    place = f"{printable(name)}:{finding.line}:{finding.column}:"
    return " ".join([place, *_message(style, finding)])


def _as_json(name: str, style: str, finding: "Finding") -> str:
    from stx_jax.formats.table_writer import json_line

    return json_line({"file": name, "style": style, **dataclasses.asdict(finding)})


def _as_annotation(name: str, style: str, finding: "Finding") -> str:
    properties = {"file": printable(name, but="\r\n"), "line": finding.line, "col": finding.column}
    if finding.end_line == finding.line:  # GitHub takes columns only within one line
        properties["endColumn"] = finding.end_column - 1
    else:
        properties["endLine"] = finding.end_line
    properties["title"] = "stx lint"
    listed = ",".join(f"{key}={str(x).translate(_PROPERTY)}" for key, x in properties.items())
    return f"::warning {listed}::" + "\n".join(_message(style, finding)).translate(_MESSAGE)


_FORMATS = {"text": _as_text, "jsonl": _as_json, "github": _as_annotation}
