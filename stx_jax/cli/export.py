"""Write a small folder that loads anywhere, with no corpus or checkpoints."""

import argparse
import logging


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", help="a run directory")
    parser.add_argument(
        "destination", metavar="DIR", help="a new or empty folder, or a .tgz, .tar or .zip"
    )


def run(args: argparse.Namespace) -> None:
    from stx_jax.api.sharing import export

    export(args.model, args.destination)
    logging.getLogger(__name__).info("Exported to %s", args.destination)
