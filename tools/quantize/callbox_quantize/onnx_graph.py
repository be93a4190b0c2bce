"""A small builder of ONNX graphs with 8-bit weights."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from appliance.speech.whisper.features import Floats

_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "MatMulNBits", "MultiHeadAttention"}
_BLOCK = 128


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._serial = count()

    def input(self, name: str, rank: int, dtype: type = np.float32) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def node(self, operator: str, *inputs: str | ArrayLike, **attributes: object) -> str:
        """Adds a node and returns its output's name. An input that is no name is a constant."""
        output = f"{operator}_{next(self._serial)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def linear_per_tensor(self, x: str, weight: Floats, bias: Floats) -> str:
        """The fastest int8 product; all rows of x share one scale."""
        # 7 bits, because AVX2 without VNNI overflows on full-range int8.
        scale = np.abs(weight).max(axis=1) / 63 + 1e-12
        packed = np.round(weight.T / scale).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", x, packed, scale, "", bias)

    def linear_per_row(self, x: str, weight: Floats, bias: Floats) -> str:
        """Each row of x has its own scales, so no call coarsens the others in its batch."""
        outputs, width = weight.shape
        blocks = weight.reshape(outputs, -1, _BLOCK)
        scale = np.abs(blocks).max(axis=2) / 127 + 1e-12
        packed = (np.round(blocks / scale[:, :, None]) + 128).astype(np.uint8)
        shape = {"K": width, "N": outputs, "bits": 8, "block_size": _BLOCK}
        return self.node("MatMulNBits", x, packed, scale, "", "", bias, accuracy_level=4, **shape)

    def save(self, path: Path, outputs: Sequence[str]) -> None:
        results = [helper.make_tensor_value_info(o, onnx.TensorProto.FLOAT, None) for o in outputs]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        # Weights in a file of their own are mapped, not copied, when the model loads.
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant_{next(self._serial)}"
        self._constants.append(numpy_helper.from_array(np.array(value, order="C"), name))
        return name
