"""Builds a ready-made model into the package. If it is stopped, the same command goes on."""

import argparse
from pathlib import Path

from etils import epath

from data.recipes import civil, guard, tone
from stx_jax.api.tuning import adapter_model, fitting
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import Pretrained
from stx_jax.cli.console import command, keep_compiled_code, keep_freed_memory
from stx_jax.methods.adapter.config import RECIPE, ModelConfig
from stx_jax.methods.adapter.lexicon import Lexicon
from stx_jax.ready import FOLDER
from stx_jax.run.model import prepared_files, trained_files
from stx_jax.run.model_folder import save_files


def build_writer(args: argparse.Namespace) -> None:
    base, recipe = Base(Pretrained(ModelConfig.base)), tone if args.name == "tone" else civil
    lessons = tone.lessons(base) if recipe is tone else civil.lessons(base, args.data / "paradetox")
    steps = args.steps or recipe.STEPS
    print(f"{len(lessons.pairs):,} pairs, {lessons.pairs_per_row:.1f} in a row", flush=True)
    learnt = fitting(lessons, RECIPE, recipe.FIELDS["model.rank"]).run(steps, args.workdir)
    lexicon = Lexicon.learn((pair[:2] for pair in lessons.pairs), 1)
    prepared, trained = adapter_model(base, recipe.STYLES, recipe.FIELDS, learnt, steps, lexicon)
    save_files(epath.Path(args.out / args.name), prepared_files(prepared) | trained_files(trained))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m data.recipes", description=__doc__)
    parser.add_argument("name", choices=("tone", "civil", "guard"), help="in this order")
    parser.add_argument("--data", type=Path, help="holds paradetox/, in the native layout")
    parser.add_argument("--workdir", type=Path, help="(default: runs/ready/NAME)")
    parser.add_argument("--out", type=Path, default=FOLDER, help="(default: the package)")
    parser.add_argument("--steps", type=int, help="(default: the recipe's)")
    parser.add_argument("--keep", action="store_true", help="the checkpoints, for more --steps")
    args = parser.parse_args()
    if args.name != "tone" and not args.data:
        parser.error(f"{args.name} needs --data")
    args.workdir = epath.Path(args.workdir or f"runs/ready/{args.name}").resolve()
    with command():
        keep_compiled_code()
        keep_freed_memory()
        if args.name == "guard":
            out = epath.Path(args.out / "guard")
            guard.train(args.data, args.steps or guard.STEPS, args.workdir, out)
            guard.calibrate(args.data, args.out)
        else:
            build_writer(args)
        if not args.keep:  # or a later build, on other data, would take these weights for its own
            (args.workdir / "checkpoints").rmtree()


if __name__ == "__main__":
    main()
