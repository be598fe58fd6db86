"""Opens graphs in ONNX Runtime."""

import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import onnxruntime

Session = Callable[[Mapping[str, np.ndarray]], list[np.ndarray]]
PROVIDERS = ["CPUExecutionProvider"]

onnxruntime.disable_telemetry_events()


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.enable_mem_pattern = 3, False
    # An arena for each session would keep the most that each has ever needed.
    options.enable_cpu_mem_arena = False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if hasattr(os, "sched_getaffinity"):  # by itself, it would count a container's host's
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
    # Sessions take turns, and one's idle threads would hold the next one's cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def open_session(path: Path) -> Session:
    return functools.partial(
        onnxruntime.InferenceSession(path, session_options(), PROVIDERS).run, None
    )
