"""A folder that holds one run for each of several seeds."""

import re

from etils import epath


def seed_folder(folder: epath.PathLike, seed: int) -> epath.Path:
    return epath.Path(folder) / f"seed{seed}"


def runs_in(folder: epath.PathLike) -> list[epath.Path]:
    """Its seeds' runs in order or, if it has none, itself."""
    path = epath.Path(folder).expanduser()
    found = [run for run in path.glob("seed*") if re.fullmatch(r"seed[0-9]+", run.name)]
    if not found or (path / "run.json").exists():
        return [path]
    return sorted(found, key=lambda run: int(run.name.removeprefix("seed")))
