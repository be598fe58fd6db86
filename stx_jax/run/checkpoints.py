"""The last two training states, through Orbax. Every host takes part."""

import logging
from typing import Any

import jax
import orbax.checkpoint as ocp
from etils import epath

from stx_jax import mesh
from stx_jax.errors import TrainingError, UsageError, first_line

_log = logging.getLogger(__name__)


class Checkpoints:
    def __init__(self, folder: epath.Path) -> None:
        self._folder = folder
        options = ocp.CheckpointManagerOptions(
            max_to_keep=2, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        self._manager = ocp.CheckpointManager(folder, options=options)

    def save(self, step: int, state: Any) -> None:
        if step in self._manager.all_steps():
            return
        try:
            self._manager.save(step, args=ocp.args.StandardSave(_by_path(state)), force=True)
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
            raise TrainingError(
                f"Could not save step {step} in {self._folder}: {first_line(error)}. Earlier "
                "checkpoints are intact. Free space or allow writing, and run the same command."
            ) from error

    def restore(self, like: Any) -> Any | None:
        """The newest state that can be read, in the shapes and shardings of `like`."""
        target = _by_path(like)
        damaged: list[int] = []
        for step in sorted(self._manager.all_steps(), reverse=True):
            try:
                leaves = self._manager.restore(step, args=ocp.args.StandardRestore(target))
            except Exception as error:  # damage surfaces as almost any type
                _log.warning("Checkpoint %d is damaged (%s).", step, first_line(error))
                damaged.append(step)
                continue
            for newer in damaged:
                self._manager.delete(newer)
            mesh.wait_for_hosts("restored")
            return jax.tree.unflatten(jax.tree.structure(like), [leaves[name] for name in target])
        if damaged:
            raise UsageError(
                f"No checkpoint in {self._folder} can be read. Restore it from a copy, or delete "
                "it to train from the start."
            )
        return None

    def close(self) -> None:
        self._manager.close()


def _by_path(tree: Any) -> dict[str, Any]:
    """Flat, so that the files depend on the names of arrays and not on their containers."""
    return {
        jax.tree_util.keystr(path, simple=True, separator="-"): leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }
