"""Where the runs of several seeds lie, and their scores. It can be imported without JAX."""

import re

from etils import epath


def seed_folder(folder: epath.PathLike, seed: int) -> epath.Path:
    return epath.Path(folder) / f"seed{seed}"


def scores_folder(run: epath.Path, split: str, raw: bool = False) -> epath.Path:
    return run / "eval" / ("" if split == "test" else split) / ("raw" if raw else "")


def runs_in(folder: epath.PathLike) -> list[epath.Path]:
    """Its seeds' runs in order or, if it has none, itself."""
    path = epath.Path(folder).expanduser()
    found = [run for run in path.glob("seed*") if re.fullmatch(r"seed[0-9]+", run.name)]
    if not found or (path / "run.json").exists():
        return [path]
    return sorted(found, key=lambda run: int(run.name.removeprefix("seed")))
