"""List the ready-made models, which need no training."""

import argparse

from stx_jax.ready import MODELS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A name works wherever a run does, as in `stx transfer tone --to formal`."


def run(args: argparse.Namespace) -> None:
    for name, model in MODELS.items():
        print(f"{name}: {model.purpose}")
        print(f"  Styles:   {', '.join(model.styles)}")
        print(f"  Bases:    {', '.join(model.bases)}")
        print(
            f"  Download: {model.download_bytes / 1e6:.0f} MB on first use, shared by these models"
        )
