"""Builds an ONNX graph, and saves it. A value is its name."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from stx_jax import mesh
from stx_jax.backbones.int8.sessions import PROVIDERS, session_options
from stx_jax.backbones.linear import Weights

_MICROSOFT = {"MatMulIntegerToFloat", "FusedMatMul"}
_LARGE = 4096  # bytes, from which a constant is handed over and not written into the graph
_MIXED = 32  # inputs that are rotated together


class Graph:
    def __init__(self) -> None:
        self._nodes, self._inputs = list[Any](), dict[str, Any]()
        self._constants: dict[str, np.ndarray] = {}

    def input(self, name: str, dtype: Any = np.float32) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs[name] = helper.make_tensor_value_info(name, kind, None)
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(operator, 1, *inputs, **attributes)[0]

    def several(self, operator: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        """A float stands for a float32, and a list for int64s."""
        outputs = [f"{operator}_{len(self._nodes)}_{index}" for index in range(count)]
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        domain = "com.microsoft" * (operator in _MICROSOFT)
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def linear(self, layers: Sequence[Weights], values: str) -> list[str]:
        """Several layers on the same values. Rows are scaled singly, so none affects another."""
        sizes = [len(layer["kernel"]) for layer in layers]
        result = self._product([layer["kernel"] for layer in layers], values)
        if any("bias" in layer for layer in layers):
            biases = [x.get("bias", np.zeros(len(x["kernel"]), np.float32)) for x in layers]
            result = self("Add", result, np.concatenate(biases))
        return self.several("Split", len(sizes), result, sizes, axis=-1) if sizes[1:] else [result]

    def giving(self, *outputs: str) -> Self:
        self._outputs = outputs
        return self

    def save(self, path: Path) -> None:
        """With its weights beside it, laid out as the processor's kernels read them."""
        options, constants = session_options(), self._constants
        options.optimized_model_filepath = str(path)
        for name, value in {
            "optimized_model_external_initializers_file_name": f"{path.stem}.weights",
            "save_external_prepacked_constant_initializers": "1",
        }.items():
            options.add_session_config_entry(f"session.{name}", value)
        large = [name for name, array in constants.items() if array.nbytes >= _LARGE]
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(constants[name]) for name in large]
        options.add_external_initializers(large, values)
        results = [helper.make_empty_tensor_value_info(name) for name in self._outputs]
        initializers = [_initializer(*item) for item in constants.items()]
        graph = helper.make_graph(
            self._nodes, "stx", [*self._inputs.values()], results, initializers
        )
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
        try:
            onnxruntime.InferenceSession(model, options, PROVIDERS, enable_fallback=False)
        except onnxruntime.capi.onnxruntime_pybind11_state.Fail as error:  # as on a full disk
            raise OSError(None, f"Cannot write 8-bit weights ({error})", str(path)) from error

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self._constants)}"
        dtype = {float: np.float32, list: np.int64}.get(type(value))
        self._constants[name] = np.asarray(value, dtype, order="C")
        return name

    def _product(self, kernels: Sequence[np.ndarray], values: str) -> str:
        """A few features dwarf the rest. Rotating both sides alike spreads them out (QuaRot)."""
        rotation = _hadamard(math.gcd(_MIXED, kernels[0].shape[1]))
        parts = (_quantised(kernel, rotation) for kernel in kernels)
        levels, scales = map(np.concatenate, zip(*parts, strict=True))
        mixed = self("MatMul", self("Reshape", values, [-1, len(rotation)]), rotation)
        values = self("Reshape", mixed, self("Shape", values))
        largest = self("ReduceMax", self("Abs", values), [-1])
        step = self("Mul", self("Max", largest, 1e-12), 1 / 127)
        inputs = self("QuantizeLinear", self("Div", values, step), 1.0, np.uint8(128))
        zero_points = [np.uint8(128)]
        if not _sums_in_32_bits():
            levels, zero_points = _unsigned(levels), zero_points * 2
        product = self("MatMulIntegerToFloat", inputs, levels.T, 1.0, scales, *zero_points)
        return self("Mul", product, step)


def _hadamard(size: int) -> np.ndarray:
    odd = np.bitwise_count(np.arange(size) & np.arange(size)[:, None]) % 2
    return (np.where(odd, -1, 1) / size**0.5).astype(np.float32)


def _quantised(kernel: np.ndarray, rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With a scale for each output. A few rows at a time stay in the processor's cache."""
    levels, scales = np.empty(kernel.shape, np.int8), np.empty(len(kernel), np.float32)
    for start in range(0, len(kernel), 64):
        rows = slice(start, start + 64)
        mixed = (kernel[rows].reshape(-1, len(rotation)) @ rotation).reshape(kernel[rows].shape)
        scales[rows] = np.maximum(np.abs(mixed).max(axis=1), 1e-12) / 127
        levels[rows] = np.rint(mixed * (1 / scales[rows, None]), out=mixed)
    return levels, scales


def _unsigned(levels: np.ndarray) -> np.ndarray:
    return levels.view(np.uint8) ^ 128


def _sums_in_32_bits() -> bool:
    """An x86 without VNNI sums signed products in 16 bits, which overflow."""
    features = mesh.cpu_features()
    return "AVX512VNNI" in features or "SSE2" not in features


def _initializer(name: str, array: np.ndarray) -> TensorProto:
    if array.nbytes < _LARGE:
        return numpy_helper.from_array(array, name)
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = TensorProto(name=name, data_type=kind, dims=array.shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=name)
    return tensor
