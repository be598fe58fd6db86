"""Devices, hosts and shardings."""

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import distributed
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Int

from stx_jax.errors import TrainingError

AXIS = "devices"
_SMALLEST_SHARDED = 1024  # elements; splitting less costs more than it saves
_AMPERE = 8  # a compute capability
_meetings = itertools.count()
_P = ParamSpec("_P")
_T = TypeVar("_T")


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


def largest_on_any_host(value: int) -> int:
    """Waits for all hosts, for as long as they live.

    They meet at the coordinator and not on the devices, whose libraries give up on a late host.
    """
    if jax.process_count() == 1:
        return value
    coordinator, meeting = distributed.global_state.client, f"stx_jax/{next(_meetings)}/"
    assert coordinator is not None
    coordinator.key_value_set(f"{meeting}{jax.process_index()}", str(value))
    pause = 0.001
    while len(values := coordinator.key_value_dir_get(meeting)) < jax.process_count():
        time.sleep(pause)
        pause = min(1.5 * pause, 0.5)
    return max(int(value) for _, value in values)


def decided_by_lead(decide: Callable[[], int]) -> int:
    """What process 0 alone works out, on every host."""
    with together():
        answer = int(decide()) if is_lead_host() else -(2**31)
    return largest_on_any_host(answer)


def start_largest_on_any_host(value: int) -> int | Int[Array, ""]:
    """Returns at once. Reading the result waits for all that the devices were given before it."""
    if jax.process_count() == 1:
        return value
    copies = np.full(jax.local_device_count(), value, np.int32)
    return _largest()(jax.make_array_from_process_local_data(split_on(global_mesh(), 0), copies))


@functools.cache
def _largest() -> Callable[[Array], Array]:
    return jax.jit(jnp.max, out_shardings=replicated(global_mesh()))


def from_lead_host(values: np.ndarray) -> np.ndarray:
    return values if jax.process_count() == 1 else multihost_utils.broadcast_one_to_all(values)


@contextlib.contextmanager
def together() -> Iterator[None]:
    """Around work that hosts do apart: all wait for it, and if one fails, all do."""
    try:
        yield
    except (Exception, KeyboardInterrupt):
        largest_on_any_host(jax.process_index() + 1)
        raise
    if failed := largest_on_any_host(0):
        raise TrainingError(f"Stopped because process {failed - 1} did. Its log has the cause.")


def to_host(tree: Any) -> Any:
    """A NumPy copy of arrays that may be spread over hosts. Every host must call it."""
    if jax.process_count() > 1:
        tree = multihost_utils.process_allgather(tree, tiled=True)
    return jax.tree.map(np.array, tree)


def describe() -> str:
    devices, hosts = jax.device_count(), jax.process_count()
    shared = f" in {hosts} processes" if hosts > 1 else ""
    return f"{devices} {jax.default_backend().upper()} device{'s' * (devices > 1)}{shared}"


def compute_dtype(precision: str, frozen: bool = False) -> Any:
    """`auto` is bfloat16 where that is faster: on a CPU, only in training on `frozen` kernels."""
    if precision == "auto":
        is_faster = _multiplies_bfloat16() and (frozen or jax.default_backend() != "cpu")
        precision = "bfloat16" if is_faster else "float32"
    return jnp.dtype(precision)


def cpu_features() -> list[str]:
    """The processor's extensions, by NumPy's names for them."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    return [name for name, is_there in features.items() if is_there]


def _multiplies_bfloat16() -> bool:
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        return "AVX512BF16" in cpu_features()
    # NVIDIA's cards have it from Ampere on, and AMD's report a name here.
    major = str(getattr(device, "compute_capability", "")).partition(".")[0]
    return not major.isdecimal() or int(major) >= _AMPERE


def full_precision(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Has float32 products made in float32. A GPU would use TF32 for them, and a TPU bfloat16."""

    @functools.wraps(function)
    def wrapped(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        if jax.default_backend() == "cpu":
            return function(*args, **kwargs)
        with jax.default_matmul_precision("float32"):
            return function(*args, **kwargs)

    return wrapped
