"""Puts casual sentences into a formal Markdown page, and counts what `stx lint` marks."""

import json
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import stx_jax
from stx_jax.cli.console import Parser, command, keep_compiled_code, keep_freed_memory
from stx_jax.errors import UsageError
from stx_jax.formats.documents.markdown import escape_markdown
from stx_jax.formats.documents.markups import read_document
from stx_jax.formats.readers import read_sentences
from stx_jax.rewriting.linting import THRESHOLD, checked_sentences
from stx_jax.text.edits import Edit, Span, touches
from stx_jax.text.views import View

_TEXTS = Path(__file__).parent / "texts"
_STOPS = (".", "!", "?")
_BLOCK_END = re.compile(r"\s*\Z|[ \t\r]*\n(?:[ \t\r]*\n|[ \t]*(?:[-*+]|\d+\.) )")


def mixed(page: str, sentences: Sequence[str], seed: int) -> tuple[str, list[Span]]:
    """The page with each sentence after one of its own, and where they now are.

    They end paragraphs and list items while there are any, since one with no stop or no capital
    would run into its neighbour.
    """
    ends = [each.span[1] for each in checked_sentences(page, "markdown")]
    places = [at for at in ends if page[at - 1] in _STOPS and not page[at : at + 1].strip()]
    if len(places) < len(sentences):
        raise UsageError(f"The page has places for {len(places)} of {len(sentences)} sentences.")
    random.Random(seed).shuffle(places)
    places.sort(key=lambda at: not _BLOCK_END.match(page, at))
    unstopped_first = sorted(sentences, key=lambda sentence: sentence.endswith(_STOPS))
    added = sorted(zip(places, map(escape_markdown, unstopped_first), strict=False))
    view = View(page, [Edit(at, at, f" {sentence}") for at, sentence in added])
    return view.text, [(start + 1, end) for start, end in view.written]


def measure(
    model: stx_jax.Model, text: str, added: Sequence[Span], style: str, threshold: float
) -> dict[str, Any]:
    """The others are the page's own sentences that are checked, so no heading flatters it."""
    findings = model.lint(text, style, markup="markdown", threshold=threshold)
    marked = [(finding.start, finding.end) for finding in findings]
    others = [s for s in checked_sentences(text, "markdown") if not touches(*s.span, added)]
    missed = [text[start:end] for start, end in added if not touches(start, end, marked)]
    false = [
        finding.sentence for finding in findings if not touches(finding.start, finding.end, added)
    ]
    return {
        "threshold": threshold,
        "added": len(added),
        "others": len(others),
        "percent_found": round(100 * (1 - len(missed) / len(added)), 1),
        "percent_false": round(100 * len(false) / max(len(others), 1), 1),
        "with_suggestion": sum(finding.suggestion is not None for finding in findings),
        "missed": missed,
        "false": false,
    }


def main() -> None:
    parser = Parser(description=__doc__)
    add = parser.add_argument
    add("run", metavar="RUN")
    add("--style", default="formal", help="the page's (default: formal)")
    add("--page", default=_TEXTS / "handbook.md", metavar="FILE")
    add("--sentences", default=_TEXTS / "handbook_casual.txt", metavar="FILE", help="one a line")
    add("--threshold", type=float, default=THRESHOLD, metavar="P")
    add("--seed", type=int, default=0, help="of the places")
    with command():
        args = parser.parse_args()
        keep_freed_memory()
        keep_compiled_code()
        page = read_document(args.page, "markdown", "utf-8").text
        sentences = [line.strip() for line in read_sentences(args.sentences, "utf-8")]
        text, added = mixed(page, list(filter(None, sentences)), args.seed)
        found = measure(stx_jax.load(args.run), text, added, args.style, args.threshold)
        print(json.dumps(found, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main()
