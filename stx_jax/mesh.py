"""Devices, hosts and shardings."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

AXIS = "devices"
_SMALLEST_SHARDED = 1024  # elements; splitting less costs more than it saves


def global_mesh() -> Mesh:
    return Mesh(np.array(jax.devices()), (AXIS,))


def local_mesh() -> Mesh:
    return Mesh(np.array(jax.local_devices()), (AXIS,))


def replicated(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec())


def split_on(mesh: Mesh, axis: int) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec(*[None] * axis, AXIS))


def split_largest_axis(mesh: Mesh, shape: tuple[int, ...]) -> NamedSharding:
    axes = [axis for axis, size in enumerate(shape) if size % mesh.size == 0]
    if not axes or np.prod(shape) < _SMALLEST_SHARDED:
        return replicated(mesh)
    return split_on(mesh, max(axes, key=shape.__getitem__))


def host_rows(rows: int) -> slice:
    """This host's share of a global batch."""
    share = rows // jax.process_count()
    return slice(share * jax.process_index(), share * (jax.process_index() + 1))


def is_lead_host() -> bool:
    return jax.process_index() == 0


def wait_for_hosts(name: str) -> None:
    if jax.process_count() > 1:
        multihost_utils.sync_global_devices(name)


def largest_on_any_host(value: int) -> int:
    if jax.process_count() == 1:
        return value
    return int(multihost_utils.process_allgather(np.int32(value)).max())


def to_host(tree: Any) -> Any:
    """A NumPy copy of arrays that may be spread over hosts. Every host must call it."""
    if jax.process_count() > 1:
        tree = multihost_utils.process_allgather(tree, tiled=True)
    return jax.tree.map(np.array, tree)


def compute_dtype(precision: str) -> Any:
    if precision == "auto":
        precision = "float32" if jax.default_backend() == "cpu" else "bfloat16"
    return jnp.dtype(precision)
