"""Measures how often a folder for `transformers` writes what our greedy decoding writes."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from stx_jax.api.card import CARD
from stx_jax.api.model import load_rewriter
from stx_jax.api.sharing import fetched
from stx_jax.api.standalone import export_writer
from stx_jax.cli.console import Parser, at_least, command, keep_compiled_code, keep_freed_memory
from stx_jax.contracts import Request
from stx_jax.formats.readers import read_sentences
from stx_jax.methods.pretrained.surface import shown
from stx_jax.run.model import load_model
from stx_jax.text.edits import plainly

# What our decoding adds to the network is no part of the folder.
_GREEDY: dict[str, dict[str, Any]] = {
    "pretrained": {"decode.branches": 0, "decode.leftover_weight": 0.0, "decode.shortlist": False},
    "adapter": {
        "decode.hold": 0.0,
        "decode.novelty": 0.0,
        "decode.shortlist": False,
    },
}


def card_example(folder: Path) -> dict[str, Any]:
    """Runs the example on a card that this process wrote, and gives the names that it defines."""
    (example,) = re.findall(r"```python\n(.*)\nprint\(", (folder / CARD).read_text(), re.S)
    names: dict[str, Any] = {}
    exec(example.replace('"FOLDER"', repr(str(folder))), names)
    return names


def greedy(run: str, style: str, sentences: Sequence[str]) -> dict[str, str | None]:
    """The writer's one candidate for each sentence that it takes, by the text that it is shown."""
    method = load_model(path := fetched(run))[0].config["method"]
    rewriter, _ = load_rewriter(path, {"rewrite.reviews": 0, **_GREEDY.get(method, {})})
    if method == "pretrained":
        sentences = [shown(sentence, rewriter.form) for sentence in sentences]
    texts = list(filter(rewriter.writer.fits, sentences))
    source = next(other for other in rewriter.styles if other != style)
    level = rewriter.dial.levels[rewriter.dial.first]
    found = rewriter.generate([Request(text, (), source, style, 0, level, 1) for text in texts])
    return {text: best[0].text if best else None for text, best in zip(texts, found, strict=True)}


def measure(run: str, to: str | None, sentences: Sequence[str]) -> dict[str, Any]:
    """A sentence for which we write nothing, as when decoding never ends, counts as different."""
    with tempfile.TemporaryDirectory() as folder:
        style = export_writer(run, folder, to)
        ours = greedy(run, style, sentences)
        rewrite: Callable[[str], str] = card_example(Path(folder))["rewrite"]
        different = [
            {"source": text, "ours": written, "transformers": theirs}
            for (text, written), theirs in zip(ours.items(), map(rewrite, ours), strict=True)
            if written is None or plainly(written) != plainly(theirs)
        ]
    share = round(100 * (1 - len(different) / len(ours)), 1) if ours else None
    return {"style": style, "sentences": len(ours), "percent_equal": share, "different": different}


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("sentences", metavar="FILE", help="one on each line")
    parser.add_argument("--to", metavar="STYLE", help="(default: the last)")
    parser.add_argument("--limit", type=at_least(1), default=100, help="(default: 100 sentences)")
    with command():
        args = parser.parse_args()
        os.environ["STX_ENGINE"] = "jax"  # the folder is in float32
        keep_freed_memory()
        keep_compiled_code()
        sentences = list(filter(str.strip, read_sentences(args.sentences, "utf-8")))
        found = measure(args.run, args.to, sentences[: args.limit])
        print(json.dumps(found, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main()
