"""What hashes add to saving a run's checkpoint and to loading its model. The run is only read."""

import argparse
import contextlib
import statistics
import tempfile
import time
from collections.abc import Callable
from unittest import mock

import orbax.checkpoint as ocp
from etils import epath

from stx_jax.api.sharing import export
from stx_jax.cli.console import at_least, command
from stx_jax.run.checkpoints import Checkpoints, saved_steps
from stx_jax.run.directory import RunDirectory
from stx_jax.run.hashes import HashedFolder
from stx_jax.run.model_folder import hashed


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def megabytes(folder: epath.Path) -> float:
    return sum((folder / name).stat().length for name in HashedFolder(folder, "").others(())) / 1e6


def run(args: argparse.Namespace) -> None:
    saved = RunDirectory(args.run).checkpoints
    with ocp.Checkpointer(ocp.StandardCheckpointHandler()) as orbax:
        state = orbax.restore(saved / str(saved_steps(saved)[0]) / "default")
    seal, sealing = HashedFolder.seal, []
    with (
        tempfile.TemporaryDirectory() as name,
        contextlib.closing(Checkpoints(epath.Path(name, "checkpoints"))) as checkpoints,
        mock.patch.object(HashedFolder, "seal", lambda f: sealing.append(seconds(seal, f))),
    ):
        saving = [seconds(checkpoints.save, step, state) for step in range(args.repeats)]
        size = megabytes(epath.Path(name, "checkpoints", str(args.repeats - 1)))
        export(args.run, model := epath.Path(name, "model"))
        checking = [seconds(lambda: hashed(model).verify()) for _ in range(args.repeats)]
        whole, added, check = map(statistics.median, (saving, sealing, checking))
        share = added / (whole - added)
        print(
            f"Saving {size:.1f} MB: {whole:.3f} s, to which hashes add {added:.3f} s ({share:.1%})"
        )
        print(f"Checking a model of {megabytes(model):.1f} MB: {check:.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("--repeats", type=at_least(1), default=11, help="the median is given")
    with command():
        run(parser.parse_args())
