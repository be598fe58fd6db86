"""Times a document of each markup against one ten times as long."""

import itertools
import json
import time
from email.message import EmailMessage

import stx_jax
from stx_jax.cli.console import Parser, at_least, command, keep_compiled_code, keep_freed_memory
from stx_jax.formats.readers import read_lines


def document(markup: str, sentences: list[str], paragraphs: int) -> str:
    """Numbered paragraphs, since equal ones would be rewritten once."""
    numbered = list(zip(range(paragraphs), itertools.cycle(sentences)))
    if markup == "markdown":
        return "".join(f"- **[{i}](#{i}):** {text}\n\n```\n{i}\n```\n\n" for i, text in numbered)
    if markup == "html":
        return "".join(
            f"<div><p><b><a href=#{i}>{i}</a>:</b> {text}</div>\n" for i, text in numbered
        )
    message = EmailMessage()
    message.set_content("".join(f"> {i}\n\n{i}: {text}\n\n" for i, text in numbered), cte="base64")
    return message.as_string()


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("sentences", metavar="FILE", help="one on each line")
    parser.add_argument("--to", required=True, metavar="STYLE")
    parser.add_argument("--paragraphs", type=at_least(1), default=20, help="of the short one")
    with command():
        args = parser.parse_args()
        keep_freed_memory()
        keep_compiled_code()
        model, sentences = stx_jax.load(args.run), read_lines(args.sentences)[: args.paragraphs]
        model.warmup()
        for markup in ("markdown", "html", "email"):
            seconds = []
            for times in (1, 1, 10):  # the first fills the model's tables
                text = document(markup, sentences, times * args.paragraphs)
                start = time.perf_counter()
                model.transfer(text, args.to, markup=markup)
                seconds.append(round(time.perf_counter() - start, 2))
            ratio = round(seconds[2] / seconds[1], 1)
            print(json.dumps({"markup": markup, "seconds": seconds[1:], "ratio": ratio}))


if __name__ == "__main__":
    main()
