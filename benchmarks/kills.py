"""Kills train.py at random times, and checks that it still ends in the same weights."""

import argparse
import collections
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stx_jax.cli.console import at_least, command
from stx_jax.methods import METHODS
from stx_jax.methods.protocol import Trainable

ROOT = Path(__file__).parent.parent
STAGES = ("preparing", "training", "saving", "calibrating")
# Seconds into a stage within which its kill falls. Some land in the stage after.
_WITHIN = {"preparing": 0.3, "training": 2.0, "saving": 0.05, "calibrating": 1.0}


class Attempt:
    """One start of the training command, whose stage is read from what it has written."""

    def __init__(self, arguments: Sequence[str], workdir: Path) -> None:
        self._workdir, self._log = workdir, workdir.with_name(f"{workdir.name}.log")
        self._old = set(self._files())
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "train.py", *arguments, f"--workdir={workdir}"],
                cwd=ROOT,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )

    def _files(self) -> list[tuple[Path, int]]:
        """Those that show a loop has begun, or that a save is under way."""
        patterns = ("logs/metrics.jsonl", "checkpoints/*tmp*")
        try:
            found = [path for pattern in patterns for path in self._workdir.glob(pattern)]
            return [(path, path.stat().st_mtime_ns) for path in found]
        except FileNotFoundError:  # a save ended just now
            return self._files()

    def stage(self) -> str:
        said, new = self._log.read_text(), set(self._files()) - self._old
        if "Calibrating" in said:
            return "calibrating"
        if any(path.parent.name == "checkpoints" for path, _ in new):
            return "saving"
        return "training" if new else "preparing" if "Preparing" in said else "starting"

    def kill_during(self, stage: str, delay: float) -> str | None:
        """The stage that the kill landed in, or None if the command had ended."""
        while self.process.poll() is None and self.stage() not in STAGES[STAGES.index(stage) :]:
            time.sleep(0.005)
        time.sleep(delay)
        self.process.kill()
        return self.stage() if self.finish(-9) else None

    def finish(self, *allowed: int) -> int:
        status = self.process.wait()
        if status not in (0, *allowed):
            raise RuntimeError(f"train.py ended with status {status}:\n{self._log.read_text()}")
        return status


def train_with_kills(
    arguments: Sequence[str], workdir: Path, stages: Sequence[str], seed: int
) -> list[str]:
    """Aims a kill at each of `stages`, lets the run end, and returns where the kills landed."""
    chance, landed = random.Random(seed), []
    for stage in stages:
        delay = chance.uniform(0, _WITHIN[stage])
        landed.append(Attempt(arguments, workdir).kill_during(stage, delay))
    Attempt(arguments, workdir).finish()
    return [stage for stage in landed if stage]


def differing_arrays(first: Path, second: Path) -> list[str]:
    """Weights, tables and calibration that are not the same bit for bit."""
    found = []
    for file in ("weights.npz", "tables.npz"):
        with np.load(first / "model" / file) as one, np.load(second / "model" / file) as other:
            found += sorted(set(one) ^ set(other))
            found += [n for n in one if n in other and one[n].tobytes() != other[n].tobytes()]
    return found


def run(args: argparse.Namespace) -> None:
    failed = False
    aims = [STAGES[index * len(STAGES) // args.kills] for index in range(args.kills)]
    for method in args.methods:
        arguments = [f"--config=configs/yelp_{method}.py:smoke", "--config.data.name=toy"]
        with tempfile.TemporaryDirectory() as name:
            whole, killed = Path(name, "whole"), Path(name, "killed")
            Attempt(arguments, whole).finish()
            landed = train_with_kills(arguments, killed, aims, args.seed)
            differing = differing_arrays(whole, killed)
        stages = ", ".join(f"{n} {stage}" for stage, n in collections.Counter(landed).items())
        verdict = f"DIFFERENT: {', '.join(differing[:5])}" if differing else "bit-identical"
        print(f"{method}: {len(landed)} kills ({stages}): {verdict}", flush=True)
        failed |= bool(differing)
    sys.exit(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    trained = [name for name, kind in METHODS.items() if issubclass(kind, Trainable)]
    offline = [name for name in trained if name != "pretrained"]
    parser.add_argument("--methods", nargs="+", choices=trained, default=offline)
    parser.add_argument("--kills", type=at_least(1), default=20, help="for each method")
    parser.add_argument("--seed", type=int, default=0)
    with command():
        run(parser.parse_args())
