"""Turns the safetensors weights of a BERT encoder into an 8-bit ONNX graph.

Most small embedding models are BERT encoders, and many are published as safetensors alone. The usual exporters need
PyTorch; the graph is short enough to state here, with ONNX Runtime's fused operators.
"""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

_FUSED = "com.microsoft"
# Seven bits, not eight: on x86 processors without VNNI, sums of full-range products saturate.
_WEIGHT_RANGE = 63
_TOKENS_A_READ = 16_384


class _Config(msgspec.Struct):
    model_type: str
    hidden_act: str
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float = 1e-12


def to_onnx(folder: Path) -> bytes:
    """A model that maps the `input_ids` of one unpadded text to a vector for each token."""
    config = msgspec.json.decode((folder / "config.json").read_bytes(), type=_Config)
    if (config.model_type, config.hidden_act) != ("bert", "gelu"):
        raise ValueError(f"a {config.model_type} model needs an ONNX export; only BERT loads from safetensors")
    graph = _Graph(folder / "model.safetensors", config)
    hidden = graph.embeddings()
    for number in range(config.num_hidden_layers):
        hidden = graph.layer(hidden, f"encoder.layer.{number}")
    return graph.serialized(hidden)


class _Graph:
    def __init__(self, weights: Path, config: _Config) -> None:
        self._weights = weights
        self._config = config
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        rows, row_scales = self._vocabulary()
        table, scales = self._constant(rows), self._constant(row_scales)
        rounded = self._node("Cast", self._node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self._node("Mul", rounded, self._node("Gather", scales, "input_ids"))
        places = self._read("embeddings.position_embeddings.weight")
        places = places + self._read("embeddings.token_type_embeddings.weight")[0]
        length, one = self._node("Shape", "input_ids", start=1), self._constant(np.array([1]))
        used = self._node("Slice", self._constant(places[None]), self._constant(np.array([0])), length, one)
        return self._add_and_norm(words, used, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        parts = [self._dense(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", *parts, domain=_FUSED, num_heads=self._config.num_attention_heads)
        projected = self._dense(attended, f"{name}.attention.output.dense")
        hidden = self._add_and_norm(projected, hidden, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(hidden, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._add_and_norm(self._dense(wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def serialized(self, output: str) -> bytes:
        inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, "tokens", "width"])]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _vocabulary(self) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """Each token's vector in 8 bits, and its scale. It can be most of a model, so it is never read whole."""
        name, tables, scales = "embeddings.word_embeddings.weight", [], []
        with safe_open(self._weights, "numpy") as file:
            tokens = file.get_slice(name).get_shape()[0]
        for first in range(0, tokens, _TOKENS_A_READ):
            with safe_open(self._weights, "numpy") as file:
                some = np.asarray(file.get_slice(name)[first : min(first + _TOKENS_A_READ, tokens)], np.float32)
            scales.append(np.maximum(np.abs(some).max(axis=1, keepdims=True), 1e-12) / 127)
            tables.append(np.rint(some / scales[-1]).astype(np.int8))
        return np.concatenate(tables), np.concatenate(scales)

    def _dense(self, hidden: str, name: str) -> str:
        weight = self._read(f"{name}.weight").T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_RANGE
        rounded = np.rint(weight / scale).astype(np.int8)
        operands = self._constant(rounded), self._constant(scale), "", self._constant(self._read(f"{name}.bias"))
        return self._node("DynamicQuantizeMatMul", hidden, *operands, domain=_FUSED)

    def _add_and_norm(self, hidden: str, skipped: str, name: str) -> str:
        norm = [self._constant(self._read(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias")]
        epsilon = self._config.layer_norm_eps
        return self._node("SkipLayerNormalization", hidden, skipped, *norm, domain=_FUSED, epsilon=epsilon)

    def _read(self, name: str) -> NDArray[np.float32]:
        # Opened for each tensor, so that the mapped file is never resident as a whole.
        with safe_open(self._weights, "numpy") as file:
            return np.asarray(file.get_tensor(name), np.float32)

    def _constant(self, value: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)

    def _node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output
