"""Builds a ready-made model into the package. If it is stopped, the same command goes on."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from etils import epath

from data.recipes import civil, guard, sentiment, tone
from stx_jax.api.tuning import adapter_model, fitting
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.linear import Weights
from stx_jax.cli.console import command, keep_compiled_code, keep_freed_memory
from stx_jax.methods.adapter.config import RECIPE, ModelConfig
from stx_jax.ready import FOLDER
from stx_jax.run.model import load_model, prepared_files, trained_files
from stx_jax.run.model_folder import save_files
from stx_jax.training.fitting import LEARNT

_WRITERS: dict[str, Any] = {"tone": tone, "civil": civil, "sentiment": sentiment}


def build_writer(args: argparse.Namespace) -> None:
    base, recipe = Base(Pretrained(ModelConfig.base)), _WRITERS[args.name]
    lessons, steps = recipe.lessons(base, args.data), args.steps or recipe.STEPS
    print(f"{len(lessons.pairs):,} pairs, {lessons.pairs_per_row:.1f} in a row", flush=True)
    start = (
        _shipped(args.name, lessons.packer.controls) if args.go_on else recipe.FIELDS["model.rank"]
    )
    learnt = fitting(lessons, RECIPE, start).run(steps, args.workdir)
    prepared, trained = adapter_model(lessons, recipe.STYLES, recipe.FIELDS, learnt, steps)
    save_files(epath.Path(args.out / args.name), prepared_files(prepared) | trained_files(trained))


def _shipped(name: str, controls: int) -> Weights:
    """Its weights, with a vector of zeros for each voice that is new."""
    learnt = load_model(FOLDER / name)[1].params[LEARNT]
    vectors = learnt["styles"]
    return learnt | {"styles": np.pad(vectors, [(0, controls - len(vectors)), (0, 0)])}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m data.recipes", description=__doc__)
    add = parser.add_argument
    add("name", choices=(*_WRITERS, "guard"), help="the guard comes last")
    add("--data", type=Path, help="holds paradetox/, in the native layout")
    add("--workdir", type=Path, help="(default: runs/ready/NAME)")
    add("--out", type=Path, default=FOLDER, help="(default: the package)")
    add("--steps", type=int, help="(default: the recipe's)")
    add("--go-on", action="store_true", help="from the package's weights, and not from the base")
    add("--keep", action="store_true", help="the checkpoints, for more --steps")
    args = parser.parse_args()
    if args.name in ("civil", "guard") and not args.data:
        parser.error(f"{args.name} needs --data")
    args.data = args.data or Path()
    args.workdir = epath.Path(args.workdir or f"runs/ready/{args.name}").resolve()
    with command():
        keep_compiled_code()
        keep_freed_memory()
        if args.name != "guard":
            build_writer(args)
        else:
            out = epath.Path(args.out / "guard")
            guard.train(args.data, args.steps or guard.STEPS, args.workdir, out, args.go_on)
            guard.calibrate(args.data, args.out)
        if not args.keep:  # or a later build, on other data, would take these weights for its own
            (args.workdir / "checkpoints").rmtree(missing_ok=True)


if __name__ == "__main__":
    main()
