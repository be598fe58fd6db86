"""The last two training states, through Orbax. Every host takes part.

On a disk, a checkpoint is called `<step>.tmp` while it is written or removed. A bucket cannot
rename a folder, so there a file of that name lies beside it meanwhile.
"""

import contextlib
import itertools
import json
import logging
import re
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import orbax.checkpoint as ocp
import xxhash
from etils import epath

from stx_jax import mesh, storage
from stx_jax.errors import DamageError, TrainingError, first_line, option
from stx_jax.run import unhashed_checkpoint
from stx_jax.run.hashes import HashedFolder

_log = logging.getLogger(__name__)
_KEPT = 2
_ARRAYS, _OWNER = "default", "owner.json"
_UNFINISHED = re.compile(r"(\d+)\.(tmp|orbax-checkpoint-tmp.*)")


def saved_steps(folder: epath.Path) -> list[int]:
    """Of the whole checkpoints, newest first."""
    names = {entry.name for entry in folder.iterdir()} if folder.is_dir() else set()
    steps = [int(name) for name in names if re.fullmatch("0|[1-9][0-9]*", name)]
    if not storage.is_local(folder):
        steps = [step for step in steps if f"{step}.tmp" not in names]
    return sorted(steps, reverse=True)


class _Files(HashedFolder):
    """SHA-256 would add a seventh to the time of a large save. `xxh128sum -c` reads this list."""

    sums, new_hash = "XXH128SUMS", staticmethod(xxhash.xxh3_128)


def owners(folder: epath.Path) -> Iterator[tuple[epath.Path, dict[str, Any]]]:
    """The checkpoints that say whose they are. Damage is left for `restore` to find."""
    for step in saved_steps(folder):
        with contextlib.suppress(DamageError):
            files = _Files(folder / str(step), "")
            yield files.path, json.loads(files.read(_OWNER))


class Checkpoints:
    def __init__(self, folder: epath.Path, owner: Mapping[str, Any] | None = None) -> None:
        self._folder, self._can_rename, self._owner = folder, storage.is_local(folder), owner
        self.restored_step = 0  # by its folder's name
        self._orbax = ocp.Checkpointer(ocp.StandardCheckpointHandler())

    def save(self, step: int, state: Any) -> None:
        final, unfinished = self._folder / str(step), self._folder / f"{step}.tmp"
        place = unfinished if self._can_rename else final
        try:
            if mesh.decided_by_lead(lambda: self._begin(step)):
                self._orbax.save(place / _ARRAYS, args=ocp.args.StandardSave(_by_path(state)))
                mesh.decided_by_lead(lambda: self._finish(place, step))
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
            raise TrainingError(
                f"Could not save step {step} in {self._folder}: {first_line(error)}. Earlier "
                "checkpoints are intact. Free space or allow writing, and run the same command."
            ) from error

    def _begin(self, step: int) -> bool:
        if step in saved_steps(self._folder):
            return False
        self._folder.mkdir(parents=True, exist_ok=True)
        self._remove_unfinished()
        if not self._can_rename:
            (self._folder / f"{step}.tmp").write_bytes(b"")
        return True

    def _finish(self, place: epath.Path, step: int) -> bool:
        if self._owner:
            (place / _OWNER).write_bytes(storage.json_bytes(self._owner))
        _Files(place, "").seal()
        if self._can_rename:
            place.rename(self._folder / str(step))
        else:
            (self._folder / f"{step}.tmp").unlink()
        for old in saved_steps(self._folder)[_KEPT:]:
            if self._can_rename:
                (self._folder / str(old)).rename(self._folder / f"{old}.tmp")
            else:
                (self._folder / f"{old}.tmp").write_bytes(b"")
        self._remove_unfinished()
        return True

    def _remove_unfinished(self) -> None:
        for entry in list(self._folder.iterdir()):
            if match := _UNFINISHED.fullmatch(entry.name):
                if entry.is_dir():
                    entry.rmtree()
                    continue
                if not self._can_rename and (self._folder / match[1]).exists():
                    (self._folder / match[1]).rmtree()
                entry.unlink()

    def restore(self, like: Any) -> Any | None:
        """The newest state that is whole, in the shapes and shardings of `like`."""
        step = mesh.decided_by_lead(self._newest_whole)
        if step < 0:
            return None
        target, folder = _by_path(like), self._folder / str(step)
        try:
            leaves = self._orbax.restore(folder / _ARRAYS, args=ocp.args.StandardRestore(target))
        except Exception as error:  # Orbax raises almost any type
            raise _unreadable(folder, error) from error
        mesh.decided_by_lead(lambda: self._set_aside_after(step))
        self.restored_step = step
        return jax.tree.unflatten(jax.tree.structure(like), [leaves[name] for name in target])

    def _newest_whole(self) -> int:
        """Only proven damage passes one over. A fault of the moment must not cost its steps."""
        faults = []
        for step in saved_steps(self._folder):
            folder = self._folder / str(step)
            try:
                _verify(folder)
            except DamageError as error:
                faults.append((step, error.message.strip()))
                continue
            except (OSError, ValueError) as error:
                raise _unreadable(folder, error) from error
            for damaged, fault in faults:
                _log.warning("Checkpoint %d is damaged: %s", damaged, fault)
            return step
        if faults:
            raise DamageError(
                f"No checkpoint is whole. {' '.join(fault for _, fault in faults)} Restore "
                f"{self._folder} from a copy, or train again in another {option('workdir')}."
            )
        return -1

    def _set_aside_after(self, step: int) -> bool:
        for damaged in itertools.takewhile(step.__lt__, saved_steps(self._folder)):
            names = (f"{damaged}.damaged{f'-{n}' * (n > 1)}" for n in itertools.count(1))
            aside = next(self._folder / n for n in names if not (self._folder / n).exists())
            (self._folder / str(damaged)).rename(aside)
            _log.warning("Set it aside as %s, and went back to step %d.", aside, step)
        return True

    def close(self) -> None:
        self._orbax.close()


def _verify(folder: epath.Path) -> None:
    if (folder / _Files.sums).exists() or not unhashed_checkpoint.is_one(folder):
        _Files(folder, "").verify()
    else:
        unhashed_checkpoint.verify(folder / _ARRAYS)


def _unreadable(folder: epath.Path, error: BaseException) -> TrainingError:
    while error.__cause__:
        error = error.__cause__
    return TrainingError(
        f"Could not read {folder}: {first_line(error)}. It shows no damage and is untouched. Run "
        "the same command again, with more memory if that ran out."
    )


def _by_path(tree: Any) -> dict[str, Any]:
    """Flat, so that the files depend on the names of arrays and not on their containers."""
    return {
        jax.tree_util.keystr(path, simple=True, separator="-"): leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }
