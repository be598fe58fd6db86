"""Trains a method from a config file. Any field can be set with --config.FIELD=VALUE."""

import argparse
import functools
import logging

from stx_jax.cli.console import at_least, for_output, keep_compiled_code
from stx_jax.errors import UsageError

JOINS_HOSTS = True
_SAMPLES = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        required=True,
        metavar="FILE[:PRESET]",
        help="a file in configs/; the presets are full (the default), small and smoke",
    )
    parser.add_argument("--workdir", help="the run directory (default: runs/<config name>)")
    parser.add_argument(
        "--prepare-only",
        action="store_true",
        help="download the corpus and prepare the run directory, as on a login node, and stop",
    )
    parser.add_argument(
        "--seeds", type=_seeds, metavar="0,1,2", help="a run for each, in WORKDIR/seed0 and so on"
    )
    hosts = parser.add_argument_group("several hosts (srun and TPU VMs need none of these)")
    hosts.add_argument("--coordinator", metavar="HOST:PORT", help="where process 0 listens")
    hosts.add_argument("--processes", type=at_least(1), metavar="N", help="in all")
    hosts.add_argument("--process-id", type=int, metavar="I", help="this one, from 0")


def _seeds(text: str) -> list[int]:
    return list(dict.fromkeys(map(at_least(0), text.split(","))))


def run(args: argparse.Namespace) -> None:
    from stx_jax import mesh
    from stx_jax.cluster import join_hosts, use_only_cpu

    if args.prepare_only:
        use_only_cpu()
    from stx_jax.api.configs import read_config
    from stx_jax.api.training import prepare_benchmark, train_benchmark
    from stx_jax.methods import METHODS
    from stx_jax.run.seeds import seed_folder

    if args.seeds and "seed" in args.overrides:
        raise UsageError("Give --seeds or --config.seed, not both.")
    name, settings = read_config(args.config, args.overrides)
    if (paper := METHODS[settings.method].paper) and settings.recipe != "paper":
        logging.getLogger(__name__).info(
            "This is %s with our additions. `evaluate.py --raw` scores it without ranking, retries "
            "or pruning, and --config.recipe=paper trains it as published.",
            paper,
        )
    workdir = args.workdir or f"runs/{name}"
    if not args.prepare_only:
        join_hosts(args.coordinator, args.processes, args.process_id)
    keep_compiled_code()
    runs = {} if args.seeds else {workdir: settings}
    for seed in args.seeds or ():
        _, seeded = read_config(args.config, args.overrides | {"seed": seed})
        runs[str(seed_folder(workdir, seed))] = seeded
    for folder, settings in runs.items():
        if args.prepare_only:
            prepare_benchmark(settings, folder)
            continue
        train_benchmark(settings, folder)
        with mesh.together():
            if mesh.is_lead_host():
                show_samples(folder)


def show_samples(workdir: str) -> None:
    """Rewrites a few sentences from all over the dev split."""
    from stx_jax.api.model import load
    from stx_jax.run.directory import RunDirectory
    from stx_jax.run.records import VALIDATION, read_records

    records = read_records(RunDirectory(workdir).logs / VALIDATION)
    rows, opened = records[-1]["rewrites"] if records else [], functools.cache(load)
    for row in rows[:: max(1, -(-len(rows) // _SAMPLES))]:
        source, target = row["from"], row["to"]
        (result,) = opened(workdir).transfer(row["source"], target, source=source, n=2)
        print(for_output(f"\n{source}: {result.source}"))
        for rewrite in result.rewrites:
            print(for_output(f"  {target} {rewrite.style_score:.2f}: {rewrite.text}"))
    logging.getLogger(__name__).info("\nTry your own: stx transfer %s --to STYLE", workdir)
