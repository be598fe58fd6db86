"""`make demo`: trains the editor on two Bible translations, and rewrites verses it never saw."""

import argparse
import sys

from stx_jax.cli.console import command, keep_compiled_code, keep_freed_memory, split_overrides

_SCORED, _SHOWN = 150, 6
_SOURCE, _TARGET = "kjv", "web"


def run(config: str, workdir: str, overrides: dict[str, str]) -> None:
    import sacrebleu

    from stx_jax.api.configs import read_config
    from stx_jax.api.model import load
    from stx_jax.api.training import train_benchmark

    keep_compiled_code()
    corpus = train_benchmark(read_config(config, overrides)[1], workdir)
    verses, references = (corpus.test[style][:_SCORED] for style in (_SOURCE, _TARGET))
    results = load(workdir).transfer(verses, _TARGET, source=_SOURCE)
    rewrites = [result.rewrites[0].text for result in results]
    short = [pair for pair in zip(verses, rewrites, strict=True) if len(pair[0]) < 110]
    for verse, rewrite in short[:_SHOWN]:
        print(f"\nKing James:  {verse}\nRewritten:   {rewrite}")
    ours, copy = (sacrebleu.corpus_bleu(lines, [references]).score for lines in (rewrites, verses))
    print(f"\nBLEU against the World English Bible, on {len(verses)} unseen verses:")
    print(f"  rewrites {ours:.1f}\n  copy     {copy:.1f}")
    print(f"\nTry your own: {sys.prefix}/bin/stx transfer {workdir} --to {_TARGET}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="configs/demo.py")
    parser.add_argument("--workdir", default="runs/demo")
    flags, fields = split_overrides(sys.argv[1:])
    with command():
        keep_freed_memory()
        run(**vars(parser.parse_args(flags)), overrides=fields)
