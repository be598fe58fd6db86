"""Say whether a text is fit to train on."""

import argparse

from stx_jax.cli.console import as_flag
from stx_jax.cli.sources import add_source_arguments, read_source
from stx_jax.text.printable import LAYOUT, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from stx_jax.corpora.cleaning import MAX_WORDS
    from stx_jax.corpora.own_text import gather
    from stx_jax.corpora.splits import check_trainable
    from stx_jax.style.survey import survey

    corpus, skipped = gather(read_source(args))
    check_trainable(corpus)
    found = survey(corpus, as_flag)
    lines = []
    for name, style in found.styles.items():
        lines += [
            name,
            f"  sentences      {style.sentences:,}, of which {style.duplicates:,} are duplicates",
            f"  length         median {style.median_words} words, longest {style.longest_words}",
            f"  telling words  {' '.join(style.telling_words) or '(none)'}",
            f"  recognised     {style.recognised:.0%} of held-out sentences",
            "",
        ]
    overlaps = [f"{count:,} in both {a} and {b}" for (a, b), count in found.shared.items() if count]
    lines.append(f"Overlap: {'; '.join(overlaps) or 'no sentence is in two styles'}.")
    skipped = {**skipped, f"more than {MAX_WORDS} words": found.too_long}
    lines += [f"Skipped {count:,}: {reason}." for reason, count in skipped.items() if count]
    lines.append(
        f"A simple classifier tells the styles apart {found.accuracy:.0%} of the time; "
        f"chance is {1 / len(found.styles):.0%}."
    )
    print(printable("\n".join([*lines, *found.advice]), but=LAYOUT))
