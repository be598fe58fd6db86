"""Trains a method from a config file. Any field can be set with --config.FIELD=VALUE."""

import argparse
import logging

from stx_jax.cli.console import for_output, keep_compiled_code


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        required=True,
        metavar="FILE[:PRESET]",
        help="a file in configs/; the presets are full (the default), small and smoke",
    )
    parser.add_argument("--workdir", help="the run directory (default: runs/<config name>)")


def run(args: argparse.Namespace) -> None:
    from stx_jax import mesh
    from stx_jax.api.benchmark import train_benchmark
    from stx_jax.api.configs import read_config

    name, settings = read_config(args.config, args.overrides)
    keep_compiled_code()
    workdir = args.workdir or f"runs/{name}"
    train_benchmark(settings, workdir)
    if mesh.is_lead_host():
        show_samples(workdir)


def show_samples(workdir: str) -> None:
    from stx_jax.api.samples import sample_rewrites

    for source, target, result in sample_rewrites(workdir):
        print(for_output(f"\n{source}: {result.source}"))
        for rewrite in result.rewrites:
            print(for_output(f"  {target} {rewrite.style_score:.2f}: {rewrite.text}"))
    logging.getLogger(__name__).info("\nTry your own: stx transfer %s --to STYLE", workdir)
