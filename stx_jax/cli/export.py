"""Write a folder that loads anywhere, with no corpus or checkpoints."""

import argparse
import logging

from stx_jax.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="RUN", help="a ready-made model, a run, an export or hf://OWNER/NAME")
    add("destination", metavar="DIR", help="a new or empty folder, or a .tgz, .tar or .zip")
    add(
        "--with-bases",
        action="store_true",
        help="include the pretrained models that it uses, so that it loads with no network",
    )
    add(
        "--format",
        choices=("stx", "transformers"),
        default="stx",
        help="transformers writes the writer alone, for that library (default: stx)",
    )
    add("--to", metavar="STYLE", help="the one style of a transformers folder (default: the last)")


def run(args: argparse.Namespace) -> None:
    log = logging.getLogger(__name__)
    if args.format == "transformers":  # which always holds its base
        from stx_jax.api.standalone import export_writer

        style = export_writer(args.model, args.destination, args.to)
        advice = "" if args.to else " --to chooses another style."
        log.info("Exported the writer of %s to %s.%s", style, args.destination, advice)
        return
    if args.to:
        raise UsageError("--to needs --format transformers. Any other export has every style.")
    from stx_jax.api.sharing import export

    export(args.model, args.destination, args.with_bases)
    log.info("Exported to %s", args.destination)
