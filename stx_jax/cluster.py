"""Joins this process to the others of a job, through `jax.distributed`, or keeps it apart."""

import importlib.util
import logging
import os
from collections.abc import Mapping
from typing import Any

from stx_jax.errors import UsageError, option

_log = logging.getLogger(__name__)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_PATIENCE_AT_EXIT = 30  # seconds that a failed host waits for the others before it leaves


def join_hosts(
    coordinator: str | None = None, processes: int | None = None, process_id: int | None = None
) -> None:
    """Call it before JAX touches a device. It does nothing in a job of one process."""
    import jax
    from jax.experimental import multihost_utils

    arguments = connection(coordinator, processes, process_id, os.environ)
    if arguments is not None and not jax.distributed.is_initialized():
        # That service would swallow SIGTERM, which the loop answers with a checkpoint.
        jax.config.update("jax_enable_preemption_service", False)
        jax.distributed.initialize(**arguments, shutdown_timeout_seconds=_PATIENCE_AT_EXIT)
        # Gloo connects at its first use, and only to hosts that arrive within 30 seconds.
        multihost_utils.sync_global_devices("joined")


def use_only_cpu() -> None:
    """Call it before JAX touches a device."""
    import jax

    jax.config.update("jax_platforms", "cpu")


def keep_off_pod() -> None:
    """For a command that one host runs alone. A pod's chips would wait for all its workers."""
    if os.environ.get("JAX_PLATFORMS"):
        return
    if importlib.util.find_spec("libtpu"):
        importlib.import_module("jax")
    if _may_be_in_pod(os.environ):
        use_only_cpu()
        _log.warning(
            "Using the CPU, since this may be one worker of a TPU pod. On a lone TPU VM, set "
            "JAX_PLATFORMS=tpu,cpu."
        )


def _may_be_in_pod(environment: Mapping[str, str]) -> bool:
    workers = environment.get("TPU_WORKER_HOSTNAMES")
    # Importing JAX sets TPU_ML_PLATFORM where it finds TPU chips.
    return "TPU_ML_PLATFORM" in environment if workers is None else "," in workers


def connection(
    coordinator: str | None,
    processes: int | None,
    process_id: int | None,
    environment: Mapping[str, str],
) -> dict[str, Any] | None:
    """The arguments for `jax.distributed.initialize`, or None for a lone process."""
    if (coordinator, processes, process_id) != (None, None, None):
        return _explicit(coordinator, processes, process_id)
    # Only srun sets the step's variables, so a batch script that runs Python itself is alone.
    if int(environment.get("SLURM_STEP_NUM_TASKS", 1)) > 1:
        return {"cluster_detection_method": "slurm", "local_device_ids": _slurm_gpus(environment)}
    return {} if "TPU_ML_PLATFORM" in environment and _may_be_in_pod(environment) else None


def _explicit(
    coordinator: str | None, processes: int | None, process_id: int | None
) -> dict[str, Any] | None:
    if coordinator is None or processes is None or process_id is None:
        raise UsageError(
            f"Give {option('coordinator')}, {option('processes')} and {option('process_id')} "
            "together, or none."
        )
    host, _, port = coordinator.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16) or "/" in host:
        raise UsageError(
            f"{option('coordinator')} must be HOST:PORT of process 0, not {coordinator!r}."
        )
    if not 0 <= process_id < processes:
        raise UsageError(
            f"{option('process_id')} must be from 0 to {processes - 1}, not {process_id}."
        )
    if processes == 1:
        return None
    return {
        "coordinator_address": coordinator,
        "num_processes": processes,
        "process_id": process_id,
        "cluster_detection_method": "deactivate",
        # Otherwise JAX listens on every interface.
        "coordinator_bind_address": coordinator if host in _LOOPBACK else None,
    }


def _slurm_gpus(environment: Mapping[str, str]) -> list[int] | None:
    """This task's share of the GPUs that it sees. JAX by itself would give it only one."""
    visible = environment.get("CUDA_VISIBLE_DEVICES") or environment.get("ROCR_VISIBLE_DEVICES")
    if not visible or "JAX_LOCAL_DEVICE_IDS" in environment:
        return None
    count = len(visible.split(","))
    tasks, nodes = (int(environment[f"SLURM_STEP_NUM_{name}"]) for name in ("TASKS", "NODES"))
    neighbours = -(-tasks // nodes)
    if "SLURM_GPUS_PER_TASK" in environment or count < neighbours:  # SLURM has shared them out
        return list(range(count))
    share = count // neighbours
    first = share * int(environment["SLURM_LOCALID"])
    return list(range(first, first + share))
